#pragma once

#include <string_view>

#include "report/finding.h"

namespace clsan::cli::merge {

/// What a CI service shows beside every finding of a kind, for readers who do not have the manual.
struct KindHelp {
  report::Kind kind;
  std::string_view description;  ///< GitHub takes at most 1,000 characters.
  std::string_view fix;
};

const KindHelp& help_for(report::Kind kind);

}  // namespace clsan::cli::merge
