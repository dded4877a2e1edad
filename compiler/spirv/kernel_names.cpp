#include "compiler/spirv/kernel_names.h"

#include <cxxabi.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <map>
#include <memory>
#include <set>
#include <string_view>

namespace clsan::compiler::spirv {
namespace {

constexpr std::size_t kLongestFullName = 160;

/// The C++ library refuses symbols of over 1,024 bytes, which SYCL's reductions have. This reads the names at the start
/// of one, so that _ZTSZN4sycl6reduceI... becomes sycl::reduce<...>.
std::string outermost_name(const std::string& symbol) {
  std::string name;
  const char* const end = symbol.data() + symbol.size();
  const char* next = symbol.data() + std::min(symbol.find_first_not_of("_ZTSNK"), symbol.size());
  for (std::ptrdiff_t length = 0;; next += length) {
    next = std::from_chars(next, end, length = 0).ptr;
    if (length <= 0 || length > end - next) return name.empty() ? symbol : name + "<...>";
    name.append(name.empty() ? "" : "::").append(next, length);
  }
}

std::string demangled(const std::string& symbol) {
  const std::unique_ptr<char, void (*)(void*)> text{::abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr),
                                                    std::free};
  std::string name = text ? text.get() : outermost_name(symbol);
  for (const std::string_view noise : {"typeinfo name for ", "_V1::"}) {
    for (std::size_t at = 0; (at = name.find(noise, at)) != std::string::npos;) name.erase(at, noise.size());
  }
  return name;
}

/// A kernel is usually declared inside the lambda that is given to queue::submit, which says nothing about it.
std::string without_command_groups(std::string name) {
  constexpr std::string_view kStart = "{lambda(sycl::handler&)#";
  constexpr std::string_view kEnd = "}::operator()(sycl::handler&) const::";
  for (std::size_t at = 0; (at = name.find(kStart, at)) != std::string::npos;) {
    const std::size_t end = name.find('}', at);
    if (end != std::string::npos && name.compare(end, kEnd.size(), kEnd) == 0) {
      name.erase(at, end + kEnd.size() - at);
    } else {
      ++at;
    }
  }
  return name;
}

/// Puts dots for whatever is in more than so many brackets.
std::string to_depth(const std::string& name, int deepest) {
  std::string kept;
  int depth = 0;
  for (const char each : name) {
    if (each == '>' || each == ')') --depth;
    if (depth <= deepest) kept += each;
    if ((each == '<' || each == '(') && depth++ == deepest) kept += "...";
  }
  return kept;
}

std::string shortened(std::string name) {
  for (int depth = 3; depth >= 0 && name.size() > kLongestFullName; --depth) name = to_depth(name, depth);
  return name;
}

}  // namespace

std::vector<std::string> kernel_names(const std::vector<std::string>& symbols) {
  std::vector<std::string> names;
  std::set<std::string> taken;
  std::map<std::string, int> repeats;
  for (const std::string& symbol : symbols) {
    const std::string plain = symbol.starts_with("_Z") ? shortened(without_command_groups(demangled(symbol))) : symbol;
    std::string name = plain;
    while (!taken.insert(name).second) name = plain + " (" + std::to_string(++repeats[plain] + 1) + ")";
    names.push_back(std::move(name));
  }
  return names;
}

}  // namespace clsan::compiler::spirv
