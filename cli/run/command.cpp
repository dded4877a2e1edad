#include "cli/run/command.h"

#include <unistd.h>

#include <cstdlib>
#include <iostream>

#include "cli/environment.h"
#include "cli/failure.h"
#include "cli/program.h"
#include "cli/run/layer_list.h"
#include "cli/run/loader.h"
#include "cli/run/logs.h"
#include "cli/run/scratch.h"
#include "cli/run/unchecked.h"
#include "config/paths.h"
#include "config/session.h"
#include "config/standard_error.h"
#include "config/table.h"
#include "report/suppressions.h"

namespace clsan::cli {
namespace {

/// A binary that these libraries stored in a bare run has no source, and so would get no twin.
void bypass_binary_caches() {
  if (variable("OPENCV_OPENCL_CACHE_ENABLE").empty()) set_variable("OPENCV_OPENCL_CACHE_ENABLE", "0");
  if (variable("PYOPENCL_NO_CACHE").empty()) set_variable("PYOPENCL_NO_CACHE", "1");
}

/// `python -m clsan app.py` names its interpreter, for a script that could not be run otherwise.
std::vector<std::string> with_interpreter(std::vector<std::string> command) {
  constexpr const char* kInterpreterVariable = "CLSAN_PYTHON";
  const std::string interpreter = variable(kInterpreterVariable);
  ::unsetenv(kInterpreterVariable);
  const std::filesystem::path script = command.front();
  std::error_code missing;
  const bool is_script = script.extension() == ".py" && std::filesystem::is_regular_file(script, missing);
  const bool runs_itself = script.has_parent_path() && ::access(script.c_str(), X_OK) == 0;
  if (!interpreter.empty() && is_script && !runs_itself) command.insert(command.begin(), interpreter);
  return command;
}

/// Returns the options as the program gets them.
config::Options switch_layer_on(const config::Options& requested, const std::filesystem::path& program) {
  const auto layer = find_layer();
  report::check_suppressions(requested);
  config::check_combination(requested);
  config::Options options = prepare_logs(requested, program);
  options.cache_dir = config::anchored(options.cache_dir);
  options.suppressions = config::anchored(options.suppressions);
  options.write_suppressions = config::anchored(options.write_suppressions);
  options.capture = config::anchored(options.capture);
  options.save_sources = config::anchored(options.save_sources);
  set_variable("OPENCL_LAYERS", layer_list(layer, variable("OPENCL_LAYERS")));
  set_variable(config::kOptionsVariable, config::serialize(options));
  if (options.mode != config::Mode::fast) bypass_binary_caches();
  return options;
}

}  // namespace

Ending execute(const PrintEnvironment& request) {
  switch_layer_on(request.options, {});
  // The process is like one that has outlived its command: its children share its logs, and do not empty them again.
  if (!config::under_command()) set_variable(config::kSessionVariable, "/dev/null/ended");
  for (char** entry = environ; *entry != nullptr; ++entry) std::cout << *entry << '\0';
  if (!std::cout.flush()) throw Failure("cannot write to standard output");
  return {};
}

Ending execute(const RunProgram& request) {
  // This also remembers an enclosing command's session before the variable is overwritten.
  const bool nested = config::under_command();

  const auto command = with_interpreter(request.command);
  const auto program = find_program(command.front());
  const Scratch scratch;
  const config::Session session(scratch.path());
  // This may try the drivers in a process of its own, which is not to be checked.
  const auto unfit_loader = arrange_loader(program, scratch.path());
  const config::Options options = switch_layer_on(request.options, program);
  set_variable(config::kSessionVariable, session.path());

  const config::StandardErrorLender lender(session);
  Ending ending = run_child(program, command);

  const bool loaded = session.reached(config::Milestone::layer_loaded);
  const bool failed = session.reached(config::Milestone::failed) || (!loaded && options.strict);
  if (!loaded) report_unchecked_run(options, unfit_loader);
  if (nested && loaded) config::announce(config::Milestone::layer_loaded);
  if (nested && failed) config::announce(config::Milestone::failed);
  if (failed && ending.status == 0) ending.status = options.error_exitcode;
  return ending;
}

}  // namespace clsan::cli
