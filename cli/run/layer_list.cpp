#include "cli/run/layer_list.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <set>

#include "cli/environment.h"
#include "cli/failure.h"
#include "support/text.h"

namespace clsan::cli {

namespace fs = std::filesystem;

fs::path install_prefix() { return fs::canonical("/proc/self/exe").parent_path().parent_path(); }

fs::path probe_path() { return install_prefix() / "libexec/clsan/clsan-probe"; }

fs::path find_layer() {
  fs::path layer = install_prefix() / "lib/libclsan.so";
  const std::string shown = quote(layer.string());
  if (::access(layer.c_str(), R_OK) != 0) {
    throw Failure("cannot read the layer " + shown + ": " + std::strerror(errno) +
                  "; keep bin/clsan and lib/libclsan.so in the same tree");
  }
  if (layer.string().find(':') != std::string::npos) {
    throw Failure("the layer's path " + shown + " holds a ':', which OPENCL_LAYERS cannot express; move clsan");
  }
  return layer;
}

std::string layer_list(const fs::path& layer, const std::string& inherited) {
  std::string list = layer.string();
  std::set<std::string> seen;
  for (const std::string& entry : split_list(inherited)) {
    // A second clsan, from whatever tree, would pad each buffer twice and report everything twice.
    std::error_code missing;
    const bool is_clsan = fs::path(entry).filename() == layer.filename() || fs::equivalent(entry, layer, missing);
    if (!is_clsan && seen.insert(entry).second) list = join_lists(list, entry);
  }
  return list;
}

}  // namespace clsan::cli
