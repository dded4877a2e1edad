#pragma once

#include <map>
#include <optional>
#include <set>
#include <string_view>

#include "compiler/protocol/request.h"
#include "driver/device.h"

/// Questions to a device's compiler. Each that was never asked before takes a small compilation in `context`, and gives
/// nothing if that fails. The answers about macros are kept in the cache.
namespace clsan::programs {

/// What the driver appends to every build's options, with a space before it.
std::string extra_options(const Device& device);

/// How the compiler reads source under these build options.
std::optional<compiler::Dialect> dialect_of(cl_context context, const Device& device, std::string_view options);

/// Those of `names` that the compiler defines. Only those in `valued` come with their values, and the rest with 1.
/// A name may also be a test such as "__has_builtin(x)".
std::optional<std::map<std::string, std::string>> predefined_among(const std::set<std::string>& names,
                                                                   const std::set<std::string>& valued,
                                                                   cl_context context, const Device& device,
                                                                   std::string_view options);

/// Stands for a value such as 1.5, which the compiler cannot be asked for. It is an error wherever it is used, which is
/// better than facts that rest on a guess.
inline constexpr std::string_view kUnknownValue = "@";

/// Whether the compiler reads on after a null byte in a source.
bool reads_past_null_bytes(cl_context context, const Device& device);

}  // namespace clsan::programs
