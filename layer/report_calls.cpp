// The functions of clsan.h that concern reports and scopes. They work before the layer is attached too.

#include <fcntl.h>

#include <algorithm>

#include "launch/trackers.h"
#include "launch/wait.h"
#include "layer/calls.h"
#include "layer/process.h"
#include "report/dismissal.h"
#include "report/journal.h"
#include "report/kinds.h"
#include "support/text.h"

using namespace clsan;
using layer::answer_call;
using layer::BadCall;

namespace {

bool wait_unless_ending() { return layer::can_reach_driver() && launch::wait_for_results(); }

void finish_scope() {
  if (!layer::can_reach_driver()) return;
  report::attempt([] {
    launch::wait_for_results();
    for (const auto& tracker : launch::all_trackers()) tracker->renew_log();
  });
}

report::Kind kind_with_id(std::string_view id) {
  std::vector<std::string_view> ids;
  for (const report::KindInfo& row : report::all_kinds()) {
    if (row.id == id) return row.kind;
    ids.push_back(row.id);
  }
  throw BadCall{fmt::format("{} is no kind of finding; the nearest is {}", quote(id), quote(nearest(id, ids)))};
}

template <typename Look>
auto in_journal(Look look) {
  decltype(look(report::Journal{})) result{};
  report::read_journal([&](const report::Journal& journal) { result = look(journal); });
  return result;
}

}  // namespace

int clsan_is_active() { return 1; }

int clsan_is_attached() { return layer::has_started() ? 1 : 0; }

int clsan_wait() {
  return answer_call(__func__, [] { return wait_unless_ending() ? 1 : 0; });
}

size_t clsan_count(int flags) {
  return in_journal([&](const report::Journal& journal) { return journal.count(flags); });
}

int clsan_report_flags(size_t number) {
  return in_journal([&](const report::Journal& journal) { return journal.flags_of(number); });
}

size_t clsan_get_report(size_t number, int form, char* text, size_t size) {
  return answer_call(__func__, [&] {
    if (form != CLSAN_TEXT && form != CLSAN_JSON) throw BadCall{"the form is neither CLSAN_TEXT nor CLSAN_JSON"};
    const std::string report = in_journal([&](const report::Journal& journal) {
      const report::Journal::Entry* entry = journal.find(number);
      return !entry ? std::string{} : form == CLSAN_TEXT ? entry->text : entry->json;
    });
    if (text && size > 0) text[report.copy(text, size - 1)] = '\0';
    return report.size();
  });
}

int clsan_hold_text(int descriptor) {
  return answer_call(__func__, [&] {
    if (fcntl(descriptor, F_GETFD) < 0) throw BadCall{"its descriptor is not open"};
    report::hold_text(descriptor);
    return 1;
  });
}

int clsan_dismiss(size_t number) {
  return answer_call(__func__, [&] {
    if (!report::dismiss(number)) throw BadCall{"there is no report with that number"};
    return 1;
  });
}

size_t clsan_begin_scope(const char* name) {
  return answer_call(__func__, [&]() -> size_t {
    finish_scope();
    return report::begin_scope(name && *name ? name : "unnamed");
  });
}

int clsan_end_scope() {
  return answer_call(__func__, [] {
    if (report::current_scope() != 0) finish_scope();
    if (!report::end_scope()) throw BadCall{"no scope is open"};
    return 1;
  });
}

int clsan_expect(const char* kind) {
  return answer_call(__func__, [&] {
    if (!report::expect(kind ? std::optional{kind_with_id(kind)} : std::nullopt)) throw BadCall{"no scope is open"};
    return 1;
  });
}
