#include "report/ignore_comments.h"

#include <algorithm>
#include <vector>

#include "report/kinds.h"
#include "report/reporter.h"
#include "support/text.h"

namespace clsan::report {

bool is_ignored(Kind kind, std::span<const std::string> words) {
  return std::ranges::any_of(words, [&](const std::string& word) { return word == "*" || word == describe(kind).id; });
}

void check_ignore_comment(const std::string& file, std::uint32_t line, std::span<const std::string> words) {
  std::vector<std::string_view> ids;
  for (const KindInfo& kind : all_kinds()) ids.push_back(kind.id);
  const auto unknown = std::ranges::find_if(
      words, [&](const std::string& word) { return word != "*" && std::ranges::count(ids, word) == 0; });
  if (unknown == words.end()) return;
  gap(Gap::bad_ignore_comment,
      {.values = {file, std::to_string(line), quote(*unknown), quote(nearest(*unknown, ids))}});
}

}  // namespace clsan::report
