#pragma once

#include <optional>
#include <string_view>

#include "compiler/protocol/facts.h"
#include "compiler/protocol/request.h"

/// Facts in the cache.
namespace clsan::compiler {

/// Nothing unless the files that the facts came from are as they were.
std::optional<Facts> load_facts(const Request& request);

/// Takes the facts in both forms, as the caller has both.
void store_facts(const Request& request, const Facts& facts, std::string_view encoded);

}  // namespace clsan::compiler
