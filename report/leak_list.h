#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/text.h"

namespace clsan::report {

/// "3 buffers of 1200 bytes in all", or "1 kernel for fill".
std::string leaked_objects(std::uint64_t count, const Leaked& leaked, const std::optional<std::string>& kernel);

/// Gathers the findings that have Finding::leaked, to give one text report for each sort of object.
class LeakList {
 public:
  void add(Finding finding, std::vector<Backtrace> backtraces);

  /// `remark` is a further detail for each report that has several places.
  [[nodiscard]] std::string to_text(Colour colour, std::string_view remark = {}) const;

 private:
  struct Site {
    Finding finding;
    Leaked leaked;
    std::vector<Backtrace> backtraces;
  };

  static std::string report_on(std::vector<Site> sites, Colour colour, std::string_view remark);

  std::vector<std::vector<Site>> sorts_;  ///< As first seen.
};

}  // namespace clsan::report
