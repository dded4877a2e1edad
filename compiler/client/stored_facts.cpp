#include "compiler/client/stored_facts.h"

#include <algorithm>
#include <filesystem>

#include "compiler/client/cache.h"
#include "compiler/protocol/protocol.h"
#include "support/file.h"

namespace clsan::compiler {
namespace {

// Facts that owe nothing to any file hold in every directory. The others are kept for each directory.
constexpr std::string_view kAnywhere = "facts";
constexpr std::string_view kInDirectory = "local-facts";

std::string key_without_directory(Request request) {
  for (Unit& unit : request.units) unit.directory.clear();
  return encode(request);
}

bool looked_for_files(const Request& request, const Facts& facts) {
  return !facts.files.empty() || !facts.missing.empty() || std::ranges::any_of(request.units, [](const Unit& unit) {
    return !unit.files.empty() || !unit.missing.empty();
  });
}

bool is_supplied(const Request& request, const std::string& path) {
  return std::ranges::all_of(request.units, [&](const Unit& unit) { return unit.files.contains(path); });
}

bool holds(const std::string& path, const std::string& content) {
  const auto file = File::open_regular(path);
  return file && file->read(content.size() + 1) == content;
}

bool are_current(const Request& request, const Facts& facts) {
  const auto unchanged = [&](const auto& file) {
    return is_supplied(request, file.first) || holds(file.first, file.second);
  };
  const auto exists = [](const std::string& path) {
    std::error_code unreachable;
    return std::filesystem::exists(path, unreachable);
  };
  return std::ranges::all_of(facts.files, unchanged) && std::ranges::none_of(facts.missing, exists);
}

}  // namespace

std::optional<Facts> load_facts(const Request& request) {
  auto encoded = cache::load(kAnywhere, key_without_directory(request));
  if (!encoded) encoded = cache::load(kInDirectory, encode(request));
  if (!encoded) return std::nullopt;
  try {
    auto facts = decode<Facts>(*encoded);
    if (are_current(request, facts)) return facts;
    return std::nullopt;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

void store_facts(const Request& request, const Facts& facts, std::string_view encoded) {
  if (looked_for_files(request, facts)) {
    cache::store(kInDirectory, encode(request), encoded);
  } else {
    cache::store(kAnywhere, key_without_directory(request), encoded);
  }
}

}  // namespace clsan::compiler
