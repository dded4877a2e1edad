#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <span>
#include <vector>

#include "report/scope.h"
#include "shadow/memory.h"

namespace clsan::shadow {

/// A few windows of what the host put in a buffer, for as long as nothing else can have changed them.
class Sample : public State {
 public:
  using Word = std::uint64_t;

  struct Words {
    size_t offset = 0;  ///< Of the first.
    std::vector<Word> values;
  };

  /// That of a part or an image is the buffer's.
  static Sample& of(const Memory& memory) { return memory.root().state<Sample>(); }

  void retire() override { close(); }

  /// Reads only from `bytes`, which went to `offset`.
  void record(size_t offset, std::span<const std::byte> bytes) {
    if (closed_) return;
    const size_t skipped = std::min(-offset % sizeof(Word), bytes.size());
    const size_t words = (bytes.size() - skipped) / sizeof(Word);
    const size_t step = std::max(kWindowWords, (words + kWindowsOfAnUpload - 1) / kWindowsOfAnUpload);
    const std::lock_guard lock{mutex_};
    drop(offset, bytes.size());
    for (size_t word = 0; word < words; word += step) {
      if (windows_.size() == kWindows) windows_.erase(windows_.begin());
      const size_t start = skipped + word * sizeof(Word);
      Window& window = windows_.emplace_back(offset + start, std::vector<Word>(std::min(kWindowWords, words - word)));
      std::memcpy(window.words.data(), &bytes[start], window.words.size() * sizeof(Word));
    }
    unjudged_ = ~0U;
  }

  void forget(size_t offset, size_t size) {
    const std::lock_guard lock{mutex_};
    drop(offset, size);
  }

  /// For good, as a kernel that has the buffer may be launched again at any time, and not every launch is examined.
  void close() {
    if (closed_) return;
    const std::lock_guard lock{mutex_};
    closed_ = true;
    windows_ = std::vector<Window>{};
  }

  /// True once after each upload and change of scope for each way of reading it, which the caller numbers from 0.
  bool begin_judging(unsigned way) {
    const unsigned bit = 1U << way;
    if (met_scope_.claim()) unjudged_ = ~0U;
    return !closed_ && (unjudged_ & bit) != 0 && (unjudged_.fetch_and(~bit) & bit) != 0;
  }

  void judge_again(unsigned way) { unjudged_ |= 1U << way; }

  /// The sampled words that lie from byte `begin` to before byte `end`.
  [[nodiscard]] Words between(size_t begin, size_t end) const {
    Words found;
    const std::lock_guard lock{mutex_};
    for (const Window& window : windows_) {
      for (size_t index = 0; index < window.words.size(); ++index) {
        const size_t offset = window.offset + index * sizeof(Word);
        if (offset < begin || offset + sizeof(Word) > end) continue;
        if (found.values.empty()) found.offset = offset;
        found.values.push_back(window.words[index]);
      }
    }
    return found;
  }

 private:
  static constexpr size_t kWindowWords = 32;
  static constexpr size_t kWindowsOfAnUpload = 4;
  static constexpr size_t kWindows = 16;

  struct Window {
    size_t offset;
    std::vector<Word> words;
  };

  void drop(size_t offset, size_t size) {
    std::erase_if(windows_, [&](const Window& window) {
      return window.offset < offset + size && offset < window.offset + window.words.size() * sizeof(Word);
    });
  }

  mutable std::mutex mutex_;
  std::vector<Window> windows_;
  std::atomic<unsigned> unjudged_{0};
  report::OncePerScope met_scope_;
  std::atomic<bool> closed_{false};
};

}  // namespace clsan::shadow
