#pragma once

#include <span>
#include <string_view>

#include "report/finding.h"

namespace clsan::report {

struct KindInfo {
  Kind kind;
  std::string_view id;  ///< Scripts depend on it, so it never changes.
  std::string_view title;
};

std::span<const KindInfo> all_kinds();

const KindInfo& describe(Kind kind);

std::string_view name(Severity severity);

}  // namespace clsan::report
