#include "cli/run/scratch.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "cli/environment.h"
#include "cli/failure.h"
#include "cli/run/linker.h"

namespace clsan::cli {

Scratch::Scratch() {
  for (const std::string& parent : {variable("TMPDIR"), std::string("/tmp")}) {
    if (!parent.starts_with('/') || !fits_linker_list(parent)) continue;
    std::string name = parent + "/clsan.XXXXXX";
    if (::mkdtemp(name.data()) != nullptr) {
      path_ = name;
      return;
    }
  }
  throw Failure(std::string("cannot create a directory in /tmp: ") + std::strerror(errno) +
                "; set TMPDIR to a writable one");
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace clsan::cli
