#pragma once

#include <string>
#include <vector>

/// `clsan doctor`.
namespace clsan::cli::doctor {

/// The outcome of one examination.
struct Verdict {
  std::string text;
  std::string fix;  ///< Empty if all is well.
  std::vector<std::string> evidence;
};

}  // namespace clsan::cli::doctor
