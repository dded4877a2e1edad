#include "cli/run/unchecked.h"

#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include "config/paths.h"
#include "report/gaps.h"
#include "report/json.h"
#include "support/text.h"

namespace clsan::cli {
namespace {

std::vector<std::string> likely_causes(const std::optional<std::filesystem::path>& unfit_loader) {
  std::vector<std::string> causes;
  if (unfit_loader) {
    causes.push_back("The loader " + quote(unfit_loader->string()) +
                     " ignores layers and could not be replaced; name ocl-icd 2.3 or later in LD_PRELOAD.");
  }
  causes.emplace_back("The program may have made no OpenCL call, or found no platform (try clinfo -l).");
  causes.emplace_back("It may link a driver directly, or bring a loader that ignores layers, such as CUDA's.");
  causes.emplace_back("A launcher (sudo, ssh, env -i, a container) may have dropped OPENCL_LAYERS.");
  return causes;
}

void append(const std::string& pattern, const std::string& text) {
  if (pattern.empty() || !config::can_expand(pattern)) return;
  std::ofstream(config::expand_path(pattern), std::ios::app) << text;
}

bool is_standard_error(const std::string& file) { return file == "/dev/stderr" || file == "/dev/fd/2"; }

}  // namespace

void report_unchecked_run(const config::Options& options, const std::optional<std::filesystem::path>& unfit_loader) {
  const auto note_with_causes = [&](const char* separator) {
    std::string causes;
    for (const std::string& cause : likely_causes(unfit_loader)) causes += separator + cause;
    return report::note_for(report::Gap::layer_not_loaded, {.values = {causes}});
  };
  const std::string text = "clsan: note: " + note_with_causes("\n  ").message + '\n';
  std::cerr << text;
  if (!is_standard_error(options.log_file)) append(options.log_file, text);
  append(options.json, report::to_json(note_with_causes(" ")));
}

}  // namespace clsan::cli
