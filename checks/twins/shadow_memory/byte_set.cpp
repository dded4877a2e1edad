#include "checks/twins/shadow_memory/byte_set.h"

#include <algorithm>

namespace clsan::twins {
namespace {

/// The first bit from `at` on that is not `value`, or `size`.
std::size_t end_of_run(std::span<const std::byte> bitmap, std::size_t at, std::size_t size, bool value) {
  const auto goes_on = [&] { return at < size && (std::to_integer<unsigned>(bitmap[at / 8]) >> at % 8 & 1U) == value; };
  while (at % 8 != 0 && goes_on()) ++at;
  if (at % 8 == 0) {
    const std::byte uniform = value ? std::byte{0xFF} : std::byte{0};
    const auto rest = bitmap.subspan(at / 8, (size - at) / 8);
    at += 8 * (std::find_if(rest.begin(), rest.end(), [&](std::byte each) { return each != uniform; }) - rest.begin());
  }
  while (goes_on()) ++at;
  return at;
}

}  // namespace

std::optional<ByteSet> ByteSet::of_bitmap(std::span<const std::byte> bitmap, std::size_t size) {
  ByteSet set;
  for (std::size_t begin = end_of_run(bitmap, 0, size, false); begin < size;) {
    if (set.spans_.size() == kMostSpans) return std::nullopt;
    const std::size_t end = end_of_run(bitmap, begin, size, true);
    set.spans_.push_back({static_cast<std::int64_t>(begin), static_cast<std::int64_t>(end)});
    begin = end_of_run(bitmap, end, size, false);
  }
  return set;
}

void ByteSet::add(shadow::Span span) {
  if (covers(span)) return;
  std::erase_if(spans_, [&](const shadow::Span& each) {
    if (each.end < span.begin || span.end < each.begin) return false;
    span = {std::min(span.begin, each.begin), std::max(span.end, each.end)};
    return true;
  });
  spans_.push_back(span);
  tidy();
}

void ByteSet::add(const ByteSet& more) {
  for (const shadow::Span span : more.spans_) add(span);
}

void ByteSet::remove(shadow::Span span) {
  std::vector<shadow::Span> left;
  for (const shadow::Span each : spans_) {
    if (each.begin < span.begin) left.push_back({each.begin, std::min(each.end, span.begin)});
    if (span.end < each.end) left.push_back({std::max(each.begin, span.end), each.end});
  }
  spans_ = std::move(left);
  tidy();
}

void ByteSet::tidy() {
  std::ranges::sort(spans_, {}, &shadow::Span::begin);
  if (spans_.size() > kMostSpans) spans_.erase(std::ranges::min_element(spans_, {}, &shadow::Span::size));
}

bool ByteSet::covers(shadow::Span span) const {
  return span.size() == 0 || std::ranges::any_of(spans_, [&](const shadow::Span& each) { return each.covers(span); });
}

bool ByteSet::covers(const ByteSet& other) const {
  return std::ranges::all_of(other.spans_, [&](shadow::Span span) { return covers(span); });
}

}  // namespace clsan::twins
