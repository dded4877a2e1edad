#include "report/leak_list.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/stack_text.h"
#include "support/text.h"

namespace clsan::report {

std::string leaked_objects(std::uint64_t count, const Leaked& leaked, const std::optional<std::string>& kernel) {
  std::string what = counted(count, leaked.sort);
  if (kernel) what += " for " + *kernel;
  if (leaked.bytes > 0) what += fmt::format(" of {}{}", counted(leaked.bytes, "byte"), count > 1 ? " in all" : "");
  return what;
}

void LeakList::add(Finding finding, std::vector<Backtrace> backtraces) {
  const Leaked leaked = finding.leaked.value_or(Leaked{});
  const auto known =
      std::ranges::find(sorts_, leaked.sort, [](const auto& sites) { return sites.front().leaked.sort; });
  (known == sorts_.end() ? sorts_.emplace_back() : *known)
      .push_back({std::move(finding), leaked, std::move(backtraces)});
}

std::string LeakList::to_text(Colour colour, std::string_view remark) const {
  std::string text;
  for (const std::vector<Site>& sites : sorts_) {
    text += sites.size() == 1 ? report::to_text(sites[0].finding, sites[0].backtraces, colour)
                              : report_on(sites, colour, remark);
  }
  return text;
}

std::string LeakList::report_on(std::vector<Site> sites, Colour colour, std::string_view remark) {
  constexpr std::size_t kShownSites = 5;
  const auto count_at = [](const Site& site) { return site.finding.count.value_or(1); };
  std::ranges::stable_sort(sites, std::greater{},
                           [&](const Site& site) { return std::pair{site.leaked.bytes, count_at(site)}; });
  std::uint64_t count = 0;
  std::uint64_t without_stack = 0;
  std::size_t places = 0;
  Leaked all{sites[0].leaked.sort};
  std::vector<Backtrace> largest;
  for (const Site& site : sites) {
    count += count_at(site);
    all.bytes += site.leaked.bytes;
    if (site.backtraces.empty()) {
      without_stack += count_at(site);
    } else if (++places <= kShownSites) {
      largest.push_back(
          {leaked_objects(count_at(site), site.leaked, site.finding.kernel) + " from", site.backtraces[0].frames});
    }
  }

  Finding finding{.kind = Kind::leak,
                  .severity = sites[0].finding.severity,
                  .message = leaked_objects(count, all, std::nullopt) + " were never released.",
                  .hint = sites[0].finding.hint};
  std::string origin = "They were created at " + counted(places, "place");
  if (without_stack > 0) origin += fmt::format(", apart from {} whose creation was not sampled", without_stack);
  finding.details.push_back(fmt::format("{}. That counts as {}.", origin, counted(sites.size(), "warning")));
  if (largest.size() < places) {
    finding.details.push_back(fmt::format("This shows the largest {}. The JSON log has them all.", largest.size()));
  }
  if (!remark.empty()) finding.details.emplace_back(remark);
  std::string text = report::to_text(finding, {}, colour);
  add_backtraces(text, largest, Depth::brief);
  return text;
}

}  // namespace clsan::report
