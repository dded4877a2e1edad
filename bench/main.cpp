#include <benchmark/benchmark.h>
#include <getopt.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include "comparison.h"
#include "config/options.h"
#include "config/session.h"
#include "device.h"
#include "table.h"
#include "worker.h"
#include "workloads.h"

namespace clsan::bench {
namespace {

namespace fs = std::filesystem;

constexpr double kSecondsPerWorkload = 1.0;
constexpr int kUsageError = 2;

struct Settings {
  std::string platform;
  std::string rival;
  fs::path layer = fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/libclsan.so";
};

void print_usage() {
  std::puts(R"(Usage: clsan-bench [--platform=NAME] [--layer=PATH] [--rival=PATH] [--small] [Google Benchmark's flags]

Times each workload in two processes by turns, one bare and one under clsan, which takes its mode from CLSAN_OPTIONS.
Times are medians for one launch or one buffer. The ratio is the median of the rounds' ratios.

  --platform=NAME          a part of the OpenCL platform's name (default: the first with a GPU, or else the first)
  --layer=PATH             the layer to measure (default: ../lib/libclsan.so from this program)
  --rival=PATH             measure this driver library, such as Oclgrind's, in place of clsan
  --small                  use sizes that a simulator can finish
  --benchmark_filter=RE    run only the workloads that match
  --benchmark_out=FILE     also write the results as JSON)");
}

std::optional<Settings> read_settings(int argc, char** argv) {
  static constexpr std::array<option, 5> kFlags{{
      {"platform", required_argument, nullptr, 'p'},
      {"layer", required_argument, nullptr, 'l'},
      {"rival", required_argument, nullptr, 'r'},
      {"small", no_argument, nullptr, 's'},
      {},
  }};
  Settings settings;
  for (int flag = 0; (flag = getopt_long(argc, argv, "", kFlags.data(), nullptr)) != -1;) {
    if (flag == '?') return std::nullopt;
    if (flag == 'p') settings.platform = optarg;
    if (flag == 'r') settings.rival = optarg;
    if (flag == 's') setenv(kSmallVariable, "1", 1);
    if (flag == 'l') settings.layer = fs::absolute(optarg);
  }
  if (optind != argc) return std::nullopt;
  return settings;
}

class TemporaryFolder {
 public:
  TemporaryFolder() {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot create " + path_);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_ = fs::temp_directory_path() / "clsan-bench-XXXXXX";
};

void compare(const Settings& settings, const config::Session& session, Table& table) {
  const Worker bare(settings.platform, {});
  const Worker wrapped =
      settings.rival.empty()
          ? Worker(settings.platform, {{"OPENCL_LAYERS", settings.layer}, {config::kSessionVariable, session.path()}})
          : Worker("", {{"OCL_ICD_VENDORS", settings.rival}});
  if (settings.rival.empty() && !session.reached(config::Milestone::layer_loaded)) {
    throw std::runtime_error(settings.layer.string() +
                             " did not load. Either it lacks a library (see ldd), or the OpenCL loader ignores layers, "
                             "as the CUDA toolkit's does: put the distribution's libOpenCL.so.1 in LD_PRELOAD.");
  }

  std::printf("device: %s\n", wrapped.device().c_str());
  benchmark::AddCustomContext("device", wrapped.device());
  for (std::size_t index = 0; index < workloads().size(); ++index) {
    const auto run = [comparison = std::make_shared<Comparison>(bare, wrapped, index)](benchmark::State& state) {
      (*comparison)(state);
    };
    benchmark::RegisterBenchmark(workloads()[index].name, run)->UseManualTime()->MinTime(kSecondsPerWorkload);
  }
  if (benchmark::RunSpecifiedBenchmarks(&table) == 0) throw std::runtime_error("no workload matches the filter");
}

int run(const Settings& settings) {
  if (!fs::exists(settings.layer)) throw std::runtime_error("there is no layer at " + settings.layer.string());
  std::printf("mode: %s\n", std::string(config::name(config::from_environment().mode)).c_str());

  const TemporaryFolder folder;
  const config::Session session(folder.path());
  Table table;
  compare(settings, session, table);
  if (session.reached(config::Milestone::failed)) throw std::runtime_error("clsan reported a fault in the workloads");
  return table.has_failures() ? EXIT_FAILURE : EXIT_SUCCESS;
}

}  // namespace
}  // namespace clsan::bench

int main(int argc, char** argv) {
  namespace bench = clsan::bench;
  try {
    benchmark::Initialize(&argc, argv, bench::print_usage);
    if (const auto settings = bench::read_settings(argc, argv)) return bench::run(*settings);
    bench::print_usage();
    return bench::kUsageError;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "clsan-bench: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
