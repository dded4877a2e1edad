#include <exception>
#include <iostream>
#include <string>
#include <vector>

#include "cli/check/command.h"
#include "cli/child.h"
#include "cli/command_line.h"
#include "cli/doctor/command.h"
#include "cli/failure.h"
#include "cli/replay/command.h"
#include "cli/report/command.h"
#include "cli/run/command.h"

namespace clsan::cli {
namespace {

Ending execute(const PrintText& request) {
  if (!(std::cout << request.text << std::flush)) throw Failure("cannot write to standard output");
  return {};
}

Ending dispatch(int argc, char** argv) {
  try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    return std::visit([](const auto& request) { return execute(request); }, parse_command_line(words));
  } catch (const std::exception& error) {
    std::cerr << "clsan: " << error.what() << '\n';
    const auto* failure = dynamic_cast<const Failure*>(&error);
    return {failure != nullptr ? failure->status : kCannotStart};
  }
}

}  // namespace
}  // namespace clsan::cli

int main(int argc, char** argv) { clsan::cli::end_as(clsan::cli::dispatch(argc, argv)); }
