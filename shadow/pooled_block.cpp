#include "shadow/pooled_block.h"

#include <algorithm>
#include <vector>

namespace clsan::shadow {
namespace {

/// The iterators around the ranges that meet the span.
auto ranges_meeting(auto& ranges, Span span) {
  auto first = ranges.lower_bound(span.begin);
  if (span.begin >= span.end) return std::pair{first, first};
  if (first != ranges.begin() && std::prev(first)->second.span.end > span.begin) --first;
  return std::pair{first, ranges.lower_bound(span.end)};
}

/// Takes the span out of the ranges, and returns the pieces that lay in it.
std::vector<PooledRange> cut_out(std::map<std::int64_t, PooledRange>& ranges, Span span) {
  const auto [first, last] = ranges_meeting(ranges, span);
  std::vector<PooledRange> pieces;
  for (auto each = first; each != last; ++each) pieces.push_back(std::move(each->second));
  ranges.erase(first, last);
  for (PooledRange& piece : pieces) {
    for (const Span rest : {Span{piece.span.begin, span.begin}, Span{span.end, piece.span.end}}) {
      if (rest.begin < rest.end) (ranges[rest.begin] = piece).span = rest;
    }
    piece.span = {std::max(piece.span.begin, span.begin), std::min(piece.span.end, span.end)};
  }
  return pieces;
}

}  // namespace

void PooledBlock::retire() {
  const std::lock_guard lock{mutex_};
  live_.clear();
  freed_.clear();
}

void PooledBlock::mark_live(Span span, report::Stack at) {
  if (span.begin == span.end) return;
  const std::lock_guard lock{mutex_};
  const auto [first, last] = ranges_meeting(live_, span);
  live_.erase(first, last);
  cut_out(freed_, span);
  live_.emplace(span.begin, PooledRange{span, at});
}

void PooledBlock::mark_free(Span span, report::Stack at) {
  const std::lock_guard lock{mutex_};
  for (PooledRange& piece : cut_out(live_, span)) {
    piece.freed_at = at;
    freed_.emplace(piece.span.begin, piece);
  }
}

void PooledBlock::rename(std::int64_t begin, std::string name) {
  const std::lock_guard lock{mutex_};
  if (const auto range = live_.find(begin); range != live_.end()) range->second.name = std::move(name);
}

std::optional<PooledBlock::Found> PooledBlock::find(Span span) const {
  const std::lock_guard lock{mutex_};
  if (const auto [first, last] = ranges_meeting(live_, span); first != last) {
    if (std::next(first) == last) return Found{first->second};
    return Found{{{first->first, std::prev(last)->second.span.end}}, true};
  }
  const auto [first, last] = ranges_meeting(freed_, span);
  return first == last ? std::nullopt : std::optional{Found{first->second}};
}

std::optional<PooledBlock::Found> PooledBlock::find(std::int64_t pointer) const {
  auto at = find(Span{pointer, pointer + 1});
  if (at && at->range.is_live()) return at;
  auto before = find(Span{pointer - 1, pointer});
  // The start of a freed range is more likely a stale pointer than the end of its neighbour.
  return !at && before && before->range.is_live() ? before : at;
}

std::optional<std::int64_t> PooledBlock::first_dead_byte(Span span) const {
  const std::lock_guard lock{mutex_};
  std::int64_t next = span.begin;
  for (auto [each, last] = ranges_meeting(live_, span); each != last && each->first <= next; ++each)
    next = each->second.span.end;
  return next < span.end ? std::optional{next} : std::nullopt;
}

}  // namespace clsan::shadow
