#pragma once

#include "checks/footprint.h"

namespace clsan::checks {

struct Side {
  const Use& use;
  const Footprint& footprint;
};

/// Two touches of the same memory, of which one or both write.
struct Clash {
  const Touch* first = nullptr;
  const Touch* second = nullptr;
  bool is_proven = false;
  std::optional<Span> common;  ///< Some of the bytes that both touch.
};

/// Whether the hulls leave room for a clash that only a search can find.
bool needs_search(const Side& first, const Side& second);

/// A proven clash, or else a likely one. Launches that may be working on parts of the memory give none.
std::optional<Clash> find_clash(const Side& first, const Side& second);

}  // namespace clsan::checks
