#pragma once

#include <array>
#include <string>
#include <string_view>

#include "compiler/protocol/request.h"
#include "compiler/tool/frontend/build_options.h"

/// What makes clsan's Clang pass for a driver's compiler.
namespace clsan::compiler {

/// The tests that give the driver's answers, from Dialect::feature_tests.
inline constexpr std::array<std::string_view, 4> kFeatureTests = {"__has_attribute", "__has_builtin", "__has_extension",
                                                                  "__has_feature"};

std::string triple(const Dialect& dialect);

/// Clang's -cl-ext.
std::string extensions_option(const Dialect& dialect);

/// The text that goes before a source in this version of OpenCL C: types, vendors' built-ins and macros.
std::string prelude(const Dialect& dialect, const BuildOptions& options, std::uint32_t version);

}  // namespace clsan::compiler
