#include <pthread.h>

#include <cstdio>
#include <exception>
#include <string>
#include <string_view>

#include "compiler/protocol/protocol.h"
#include "compiler/spirv/front_end.h"
#include "compiler/tool/facts/program_facts.h"
#include "compiler/tool/rewrite/program_twin.h"

namespace {

using namespace clsan::compiler;

// Clang and the analyses recurse once for each level of an expression, and generated sources have thousands.
constexpr std::size_t stack_bytes = std::size_t{512} << 20;

std::string read_input() {
  std::string input;
  char block[1 << 16];
  while (const std::size_t count = std::fread(block, 1, sizeof block, stdin)) input.append(block, count);
  return input;
}

std::string answer_facts(const std::string& input) {
  const auto request = decode<Request>(input);
  return encode(request.has_il() ? spirv::find_facts(request) : find_facts(request));
}

std::string answer_twin(const std::string& input) {
  const auto request = decode<TwinRequest>(input);
  return encode(request.program.has_il() ? spirv::rewrite(request) : rewrite(request));
}

/// A command turns the request's bytes into the answer's.
std::string (*command)(const std::string& input) = nullptr;

int answer() {
  try {
    const std::string output = command(read_input());
    return std::fwrite(output.data(), 1, output.size(), stdout) == output.size() && std::fflush(stdout) == 0 ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "clsan-compiler: %s\n", error.what());
    return 1;
  }
}

int answer_on_large_stack() {
  const auto run = [](void* status) -> void* {
    *static_cast<int*>(status) = answer();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  pthread_t thread{};
  int status = 1;
  const bool started = pthread_create(&thread, &attributes, run, &status) == 0;
  pthread_attr_destroy(&attributes);
  if (!started) return answer();
  pthread_join(thread, nullptr);
  return status;
}

}  // namespace

int main(int count, char** arguments) {
  const std::string_view name = count == 2 ? arguments[1] : "";
  if (name == "facts") command = answer_facts;
  if (name == "twin") command = answer_twin;
  if (command) return answer_on_large_stack();
  std::fputs("usage: clsan-compiler facts|twin\nclsan runs this program itself. To check a file, use `clsan check`.\n",
             stderr);
  return 2;
}
