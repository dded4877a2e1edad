// Stands in for clsan-compiler. The command word says how to behave, or else the first unit's source does.

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <iostream>
#include <iterator>

#include "compiler/protocol/protocol.h"
#include "support/process.h"

namespace clsan::compiler {
namespace {

// The kernel's name tells one run from another.
Facts facts_of(const Unit& unit) {
  Facts facts{.kernels = {{.name = std::to_string(::getpid())}}};
  if (unit.source != "include") return facts;
  const std::string header = unit.directory + "/header.h";
  if (unit.files.contains(header)) {
    facts.files[header] = unit.files.at(header);
  } else if (std::filesystem::exists(header)) {
    facts.files[header] = testing::read_file(header);
  } else {
    facts.missing.push_back(header);
  }
  return facts;
}

void print_inheritance() {
  for (char** entry = environ; *entry != nullptr; ++entry) std::cout << *entry << '\n';
  for (int number = 4; number < 256; ++number) {
    if (::fcntl(number, F_GETFD) >= 0) std::cout << "open descriptor " << number << '\n';
  }
}

int act(const std::string& command, const std::string& input) {
  const Unit unit = command == "facts" ? decode<Request>(input).units.at(0) : Unit{.source = command};
  if (unit.source == "crash") std::raise(SIGSEGV);
  if (unit.source == "hang") ::pause();
  if (unit.source == "refuse") {
    std::cerr << "no such command\nusage\n";
    return 3;
  }
  if (unit.source == "inheritance") {
    print_inheritance();
  } else if (unit.source == "garbage") {
    std::cout << "garbage";
  } else {
    std::cout << (unit.source == "echo" ? input : encode(facts_of(unit)));
  }
  return 0;
}

}  // namespace
}  // namespace clsan::compiler

int main(int argc, char** argv) {
  return argc == 2 ? clsan::compiler::act(argv[1], {std::istreambuf_iterator<char>(std::cin), {}}) : 2;
}
