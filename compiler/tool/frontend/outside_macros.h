#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "compiler/tool/frontend/frontend.h"

namespace clsan::compiler {

/// Collects what a source leaves to its compiler, so that the driver can be asked whether it would have read the same.
/// A default is no exception: after `#ifndef min` and `#define min ...`, the driver's own `min` may be in force.
/// The preprocessor owns it.
class OutsideMacros : public clang::PPCallbacks {
 public:
  explicit OutsideMacros(const Frontend& frontend) : frontend_(frontend), reader_(frontend.preprocessor()) {}

  /// After parsing, adds to Facts::outside_macros and Facts::feature_tests.
  void add_to(Facts& facts) const;

 private:
  using Place = clang::SourceLocation;

  void Ifdef(Place at, const clang::Token&, const clang::MacroDefinition&) override { read_condition(at); }
  void Ifndef(Place at, const clang::Token&, const clang::MacroDefinition&) override { read_condition(at); }
  void If(Place at, clang::SourceRange, ConditionValueKind) override { read_condition(at); }
  void Elif(Place at, clang::SourceRange, ConditionValueKind value, Place) override {
    if (value != CVK_NotEvaluated) read_condition(at);
  }
  void MacroExpands(const clang::Token& name, const clang::MacroDefinition& definition, clang::SourceRange range,
                    const clang::MacroArgs* arguments) override;

  void read_use(const clang::Token& name, const clang::MacroInfo& macro);
  void read_condition(Place directive);

  const Frontend& frontend_;
  const clang::Preprocessor& reader_;
  std::map<std::string, std::optional<std::string>> assumed_;
  std::set<std::string> feature_tests_;
};

}  // namespace clsan::compiler
