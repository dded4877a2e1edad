#include "compiler/tool/frontend/outside_macros.h"

#include <clang/Lex/MacroArgs.h>
#include <llvm/ADT/StringExtras.h>

#include "compiler/tool/frontend/directives.h"
#include "compiler/tool/frontend/prelude.h"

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

void OutsideMacros::MacroExpands(const clang::Token& name, const clang::MacroDefinition& definition,
                                 clang::SourceRange range, const clang::MacroArgs* arguments) {
  read_use(name, *definition.getMacroInfo());
  const std::string test = name.getIdentifierInfo()->getName().str();
  if (!test.starts_with("__has_") || programs_macro(reader_, name.getIdentifierInfo())) return;
  const bool is_for_the_driver = arguments && llvm::is_contained(kFeatureTests, test);
  const clang::IdentifierInfo* feature =
      is_for_the_driver ? arguments->getUnexpArgument(0)->getIdentifierInfo() : nullptr;
  if (feature) feature_tests_.insert(test + "(" + feature->getName().str() + ")");
  // The prelude replaces the tests only when there is a driver to ask.
  const clang::MacroInfo* usual = reader_.getMacroInfo(reader_.getIdentifierInfo(kFeatureTests.front()));
  const bool has_driver = !usual || !usual->isBuiltinMacro();
  // Compilers differ in whether they expand a macro there, and Clang's own answer to another test may not be the
  // driver's.
  const bool cannot_be_asked =
      feature ? programs_macro(reader_, feature) != nullptr
              : has_driver && definition.getMacroInfo()->isBuiltinMacro() && !test.starts_with("__has_include");
  if (!cannot_be_asked || is_predefined(reader_, range.getBegin())) return;
  clang::DiagnosticsEngine& diagnostics = reader_.getDiagnostics();
  diagnostics.Report(range.getBegin(), diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Error,
                                                                   "clsan cannot ask the driver about this test"));
}

// The language fixes what its own macros mean, but those of Clang's version and target differ between drivers.
void OutsideMacros::read_use(const clang::Token& name, const clang::MacroInfo& macro) {
  const clang::SourceManager& sources = reader_.getSourceManager();
  if (macro.isBuiltinMacro() || !sources.isWrittenInBuiltinFile(macro.getDefinitionLoc())) return;
  if (is_drivers(reader_, sources.getSpellingLoc(name.getLocation()))) return;
  assumed_.try_emplace(name.getIdentifierInfo()->getName().str(), value_of(reader_, &macro));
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
