#include "shadow/tolerated_views.h"

#include "config/current.h"

namespace clsan::shadow {
namespace {

constinit std::atomic<bool> are_views_tolerated{false};

bool has_view(const Argument& argument) { return argument.range && argument.range->view; }

}  // namespace

void tolerate_views() noexcept { are_views_tolerated = true; }

bool performs_bad_accesses(const Arguments& arguments) {
  return config::current().perform_bad_accesses ||
         (are_views_tolerated.load(std::memory_order_relaxed) && std::ranges::any_of(arguments.list, has_view));
}

void tolerate_leaving(report::Finding& finding, const Argument& argument, Span touched) {
  if (!are_views_tolerated || !has_view(argument) || argument.is_freed()) return;
  const auto origin = static_cast<std::int64_t>(argument.usable_origin());
  const Span in_whole{origin + touched.begin, origin + touched.end};
  if (!span_of(*argument.memory()).covers(in_whole)) return;
  if (argument.is_pooled() && !argument.range->pooled->span.covers(in_whole)) return;
  finding.severity = report::Severity::warning;
  finding.hint += " If it is meant to, as a stencil is, suppress this warning.";
}

}  // namespace clsan::shadow
