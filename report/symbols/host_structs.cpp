#include "report/symbols/host_structs.h"

#include <map>

#include "report/symbols/debug_info.h"
#include "report/symbols/struct_search.h"
#include "support/process_wide.h"

namespace clsan::report {
namespace {

using Clock = std::chrono::steady_clock;
using Names = std::vector<std::string>;

constexpr Clock::duration kTimeForOneSearch = std::chrono::milliseconds{200};
constexpr Clock::duration kTimeForAllSearches = std::chrono::seconds{1};

struct Searches {
  std::map<std::tuple<Stack, Names, std::uint64_t>, std::vector<HostStruct>, std::less<>> answers;
  Clock::duration spent{};
};

bool is_programs_own(const Module* module) {
  if (module == nullptr) return false;
  const std::string_view name = base_name(module->path);
  return !name.starts_with("libclsan.so") && !name.starts_with("libOpenCL") && !name.starts_with("libc.so") &&
         !name.starts_with("libstdc++");
}

std::vector<HostStruct> search_from(Stack stack, const Names& names, std::uint64_t size) {
  std::map<const Module*, std::vector<std::uintptr_t>> calls;
  for (std::size_t index = 0; index < stack.modules().size(); ++index) {
    const Module* module = stack.modules()[index];
    if (is_programs_own(module)) calls[module].push_back(stack.addresses()[index] - 1 - module->bias);
  }
  StructSearch search{.names = names, .deadline = Clock::now() + kTimeForOneSearch, .size = size};
  std::vector<DebugInfo> files;
  for (const auto& [module, addresses] : calls) {
    if (!search.is_late()) files.emplace_back(*module).search_units_at(addresses, search);
  }
  for (const DebugInfo& file : files) {
    if (search.found.empty()) file.search_all_units(search);
  }
  return std::move(search.found);
}

std::vector<HostStruct> remembered(Stack stack, const Names& names, std::uint64_t size) {
  std::vector<HostStruct> found;
  if (names.empty()) return found;
  ProcessWide<Searches>::with([&](Searches& searches) {
    if (const auto known = searches.answers.find(std::tie(stack, names, size)); known != searches.answers.end()) {
      found = known->second;
    } else if (searches.spent < kTimeForAllSearches) {
      const auto start = Clock::now();
      found = searches.answers[{stack, names, size}] = search_from(stack, names, size);
      searches.spent += Clock::now() - start;
    }
  });
  return found;
}

}  // namespace

std::vector<HostStruct> host_structs(const Names& names, Stack stack) { return remembered(stack, names, 0); }

std::vector<HostStruct> host_structs_with(const Names& members, std::uint64_t size, Stack stack) {
  return remembered(stack, members, size);
}

}  // namespace clsan::report
