#include "trial.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "rig.h"

namespace clsan::load {
namespace {

namespace fs = std::filesystem;

/// A file in memory that a forked child shares.
class Scratch {
 public:
  Scratch() : descriptor_(memfd_create("clsan-load", MFD_CLOEXEC)) {
    if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), "memfd_create");
  }
  Scratch(const Scratch&) = delete;
  ~Scratch() { close(descriptor_); }

  [[nodiscard]] std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }

 private:
  int descriptor_;
};

void load_layer(const config::Options& options) {
  const fs::path layer = fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/libclsan.so";
  setenv("OPENCL_LAYERS", layer.c_str(), 1);
  setenv(config::kOptionsVariable, config::serialize(options).c_str(), 1);
}

int measure(const Scenario& scenario, Task task, const Scratch& answer) {
  try {
    std::ofstream stream(answer.path());
    for (const double figure : scenario.run(task)) stream << figure << '\n';
    return EXIT_SUCCESS;
  } catch (const cl::Error& error) {
    std::fprintf(stderr, "%s returned %d\n", error.what(), error.err());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
  return EXIT_FAILURE;
}

int count_records(const Scratch& log, const std::string& type) {
  std::ifstream stream(log.path());
  int count = 0;
  for (std::string line; std::getline(stream, line);) count += line.find(R"("type":")" + type) != std::string::npos;
  return count;
}

}  // namespace

Trial run_trial(const Scenario& scenario, std::size_t size, std::optional<config::Options> options) {
  const Scratch answer;
  const Scratch log;
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (child == 0) {
    unsetenv("OPENCL_LAYERS");
    if (options) {
      options->json = log.path();
      options->error_exitcode = 0;
      load_layer(*options);
    }
    std::exit(measure(scenario, {size, options.has_value()}, answer));
  }

  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  if (status != 0) throw std::runtime_error(options ? "the run under clsan failed" : "the bare run failed");
  if (options && count_records(log, "summary") == 0) throw std::runtime_error("the layer did not load");
  Trial trial{.findings = count_records(log, "finding")};
  std::ifstream stream(answer.path());
  for (double& figure : trial.figures) stream >> figure;
  return trial;
}

}  // namespace clsan::load
