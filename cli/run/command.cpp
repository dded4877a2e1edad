#include "cli/run/command.h"

#include "cli/environment.h"
#include "cli/program.h"
#include "cli/run/layer_list.h"
#include "cli/run/loader.h"
#include "cli/run/logs.h"
#include "cli/run/scratch.h"
#include "cli/run/unchecked.h"
#include "config/paths.h"
#include "config/session.h"
#include "config/standard_error.h"
#include "report/suppressions.h"

namespace clsan::cli {
namespace {

/// A binary that these libraries stored in a bare run has no source, and so would get no twin.
void bypass_binary_caches() {
  if (variable("OPENCV_OPENCL_CACHE_ENABLE").empty()) set_variable("OPENCV_OPENCL_CACHE_ENABLE", "0");
  if (variable("PYOPENCL_NO_CACHE").empty()) set_variable("PYOPENCL_NO_CACHE", "1");
}

}  // namespace

Ending execute(const RunProgram& request) {
  // This also remembers an enclosing command's session before the variable is overwritten.
  const bool nested = config::under_command();

  const auto program = find_program(request.command.front());
  const auto layer = find_layer();
  report::check_suppressions(request.options);
  config::Options options = prepare_logs(request.options, program);
  options.cache_dir = config::anchored(options.cache_dir);
  options.suppressions = config::anchored(options.suppressions);
  options.write_suppressions = config::anchored(options.write_suppressions);
  options.save_sources = config::anchored(options.save_sources);
  const Scratch scratch;
  const config::Session session(scratch.path());
  const auto unfit_loader = arrange_loader(program, scratch.path());
  set_variable("OPENCL_LAYERS", layer_list(layer, variable("OPENCL_LAYERS")));
  set_variable(config::kOptionsVariable, config::serialize(options));
  set_variable(config::kSessionVariable, session.path());
  if (options.mode != config::Mode::fast) bypass_binary_caches();

  const config::StandardErrorLender lender(session);
  Ending ending = run_child(program, request.command);

  const bool loaded = session.reached(config::Milestone::layer_loaded);
  const bool failed = session.reached(config::Milestone::failed) || (!loaded && options.strict);
  if (!loaded) report_unchecked_run(options, unfit_loader);
  if (nested && loaded) config::announce(config::Milestone::layer_loaded);
  if (nested && failed) config::announce(config::Milestone::failed);
  if (failed && ending.status == 0) ending.status = options.error_exitcode;
  return ending;
}

}  // namespace clsan::cli
