#include "compiler/tool/outside_macros.h"

#include <clang/Lex/MacroArgs.h>
#include <llvm/ADT/StringExtras.h>

#include "compiler/tool/directives.h"
#include "compiler/tool/prelude.h"

namespace clsan::compiler {
namespace {

/// In the form of Facts::outside_macros.
std::optional<std::string> value_of(const clang::Preprocessor& reader, const clang::MacroInfo* macro) {
  if (!macro) return std::nullopt;
  if (macro->isFunctionLike() || macro->getNumTokens() != 1) return "";
  const clang::Token& token = macro->getReplacementToken(0);
  const std::string value = reader.getSpelling(token);
  return token.is(clang::tok::numeric_constant) && llvm::all_of(value, llvm::isAlnum) ? value : "";
}

}  // namespace

void OutsideMacros::add_to(Facts& facts) const {
  facts.outside_macros.insert(assumed_.begin(), assumed_.end());
  facts.feature_tests.insert(facts.feature_tests.end(), feature_tests_.begin(), feature_tests_.end());
  // A source may use a driver's macro without testing for it.
  for (const Frontend::Error& error : frontend_.errors()) {
    if (error.id != clang::diag::err_undeclared_var_use) continue;
    llvm::SmallString<32> buffer;
    const Place spelt_at = reader_.getSourceManager().getSpellingLoc(error.location);
    facts.outside_macros.try_emplace(reader_.getSpelling(spelt_at, buffer).str());
  }
}

void OutsideMacros::MacroExpands(const clang::Token& name, const clang::MacroDefinition& /*definition*/,
                                 clang::SourceRange /*range*/, const clang::MacroArgs* arguments) {
  const std::string test = name.getIdentifierInfo()->getName().str();
  if (!arguments || !llvm::is_contained(kFeatureTests, test) || programs_macro(reader_, name.getIdentifierInfo())) {
    return;
  }
  if (const clang::IdentifierInfo* feature = arguments->getUnexpArgument(0)->getIdentifierInfo()) {
    feature_tests_.insert(test + "(" + feature->getName().str() + ")");
  }
}

// Clang has no callback for an undefined name that counts as 0.
void OutsideMacros::read_condition(Place directive) {
  if (is_predefined(reader_, directive)) return;
  const std::vector<clang::Token> line = rest_of_directive(reader_, directive);
  for (const clang::IdentifierInfo* name : names_reached(reader_, llvm::ArrayRef(line).drop_front())) {
    const clang::MacroInfo* macro = reader_.getMacroInfo(name);
    const bool is_part_of_language =
        name->getPPKeywordID() == clang::tok::pp_defined || name->isPoisoned() || (macro && macro->isBuiltinMacro());
    if (is_part_of_language || programs_macro(reader_, name)) continue;
    assumed_.try_emplace(name->getName().str(), value_of(reader_, macro));
  }
}

}  // namespace clsan::compiler
