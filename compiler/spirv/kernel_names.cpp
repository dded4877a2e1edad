#include "compiler/spirv/kernel_names.h"

#include <cxxabi.h>

#include <cstdlib>
#include <map>
#include <memory>
#include <string_view>

namespace clsan::compiler::spirv {
namespace {

std::string demangled(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> text{::abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr),
                                                    std::free};
  std::string name = text ? text.get() : symbol;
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

}  // namespace

std::vector<std::string> kernel_names(const std::vector<std::string>& symbols) {
  std::vector<std::string> names;
  names.reserve(symbols.size());
  for (const std::string& symbol : symbols) names.push_back(without_command_groups(demangled(symbol)));
  const auto replace_ambiguous = [&](std::string (*longer_form)(const std::string&)) {
    std::map<std::string, int> uses;
    for (const std::string& name : names) ++uses[name];
    for (std::size_t index = 0; index < names.size(); ++index) {
      if (uses[names[index]] > 1) names[index] = longer_form(symbols[index]);
    }
  };
  replace_ambiguous(demangled);
  replace_ambiguous([](const std::string& symbol) { return symbol; });
  return names;
}

}  // namespace clsan::compiler::spirv
