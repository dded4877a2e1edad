#include "cli/doctor/setup.h"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>

#include "cli/environment.h"
#include "cli/failure.h"
#include "cli/run/layer_list.h"
#include "cli/run/linker.h"
#include "cli/run/loader.h"
#include "cli/run/named_drivers.h"
#include "compiler/client/location.h"
#include "config/loader_swap.h"

namespace clsan::cli::doctor {
namespace {

namespace fs = std::filesystem;

constexpr const char* kInstallLoader = "install ocl-icd 2.3 or later (Debian and Ubuntu: ocl-icd-libopencl1)";
constexpr const char* kNvidiaDriver = "libnvidia-opencl.so.1";

}  // namespace

Verdict examine_installation() {
  const std::string fix = "reinstall clsan, keeping bin/, lib/ and libexec/ together";
  try {
    find_layer();
  } catch (const Failure& failure) {
    return {failure.what(), fix};
  }
  for (const fs::path& tool : {compiler::tool_path(), probe_path()}) {
    if (::access(tool.c_str(), X_OK) != 0) return {"cannot execute " + tool.string(), fix};
  }
  return {"clsan " CLSAN_VERSION " in " + install_prefix().string()};
}

Verdict examine_loader(const fs::path& program, const fs::path& scratch) {
  const fs::path loader = loader_linked_or_opened_by(program);
  if (loader.empty()) return {"libOpenCL.so.1 is not found", kInstallLoader};
  const auto unfit = arrange_loader(program, scratch);
  if (config::loads_layers(loader)) return {loader.string() + " takes layers"};
  if (unfit) {
    return {loader.string() + " ignores layers, and clsan cannot replace it",
            fmt::format("{}, and name its libOpenCL.so.1 first in LD_PRELOAD", kInstallLoader)};
  }
  return {.text = loader.string() + " ignores layers, so the clsan command replaces it with " +
                  fs::weakly_canonical(loader_linked_or_opened_by(program)).string(),
          .evidence = {"To use OPENCL_LAYERS without the command, name the latter in LD_PRELOAD."}};
}

std::vector<std::string> unusable_drivers() {
  const fs::path folder = vendors_folder();
  std::vector<std::string> notes;
  bool has_nvidia = variable(kIcdFilenames).find("libnvidia-opencl") != std::string::npos &&
                    reads_icd_filenames(loader_linked_or_opened_by(probe_path()));
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, missing)) {
    if (entry.path().extension() != ".icd") continue;
    std::string library;
    std::getline(std::ifstream(entry.path()), library);
    has_nvidia |= library.find("libnvidia-opencl") != std::string::npos;
    if (can_load(library)) continue;
    notes.push_back(entry.path().string() + " names '" + library +
                    "', which cannot be loaded; reinstall that driver or remove the file");
  }
  // NVIDIA's container runtime mounts the driver without registering it.
  if (!has_nvidia && can_load(kNvidiaDriver)) {
    notes.push_back(fmt::format("NVIDIA's driver is not registered; write the line {} to {}", kNvidiaDriver,
                                (folder / "nvidia.icd").string()));
  }
  return notes;
}

}  // namespace clsan::cli::doctor
