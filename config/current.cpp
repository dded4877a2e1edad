#include "config/current.h"

#include <array>
#include <atomic>
#include <cstddef>

namespace clsan::config {
namespace {

constinit std::atomic<const Options*> chosen{nullptr};

}  // namespace

const Options& current() noexcept {
  if (const Options* options = chosen) return *options;
  // Built in place, so that it is never destroyed and needs no allocation that could fail.
  alignas(Options) static std::array<std::byte, sizeof(Options)> storage;
  static const auto* const defaults = new (storage.data()) Options;
  return *defaults;
}

void make_current(const Options& options) { chosen = new Options(options); }

}  // namespace clsan::config
