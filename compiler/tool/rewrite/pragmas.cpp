// A twin has none of the original's macros, yet a pragma may name one. Whether that is expanded depends on the pragma
// and on the compiler, so the choice is left to the driver: the macro is defined again for just that line.
//
//   #define WIRE 2
//   #pragma pack ( push , WIRE )
//   #undef WIRE

#include "compiler/tool/rewrite/pragmas.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "compiler/tool/frontend/directives.h"

namespace clsan::compiler {
namespace {

/// Loop hints are written from the syntax tree, as they must stay beside their loops.
bool changes_meaning(const clang::Preprocessor& reader, llvm::ArrayRef<clang::Token> pragma) {
  static const std::vector<std::vector<std::string>> openings = {
      {"OPENCL"}, {"STDC"},    {"float_control"}, {"clang", "fp"}, {"clang", "attribute"}, {"pack"},
      {"align"},  {"options"}, {"ms_struct"},     {"weak"},        {"redefine_extname"}};
  const auto spelling = [&](const clang::Token& token) { return reader.getSpelling(token); };
  return std::ranges::any_of(openings, [&](const auto& opening) {
    return std::ranges::equal(pragma.take_front(opening.size()), opening, {}, spelling);
  });
}

std::string spell(const clang::Preprocessor& reader, llvm::ArrayRef<clang::Token> tokens) {
  std::string text;
  for (const clang::Token& token : tokens) text += " " + reader.getSpelling(token);
  return text;
}

std::string parameter_list(const clang::MacroInfo& macro) {
  if (macro.isObjectLike()) return "";
  std::vector<std::string> names;
  for (const clang::IdentifierInfo* parameter : macro.params()) names.push_back(parameter->getName().str());
  if (macro.isC99Varargs()) names.back().clear();
  return "(" + llvm::join(names, ", ") + (macro.isVariadic() ? "...)" : ")");
}

}  // namespace

std::optional<std::string> pragma_for_twin(const clang::Preprocessor& reader) {
  auto* lexer = static_cast<clang::Lexer*>(reader.getCurrentLexer());
  if (!lexer) return std::nullopt;
  const std::vector<clang::Token> pragma = rest_of_directive(reader, lexer->getSourceLocation());
  if (!changes_meaning(reader, pragma)) return std::nullopt;

  std::string before;
  std::string after;
  for (const clang::IdentifierInfo* name : names_reached(reader, pragma)) {
    const clang::MacroInfo* macro = programs_macro(reader, name);
    if (!macro) continue;
    before += "#define " + name->getName().str() + parameter_list(*macro) + spell(reader, macro->tokens()) + "\n";
    after += "\n#undef " + name->getName().str();
  }
  return before + "#pragma" + spell(reader, pragma) + after;
}

}  // namespace clsan::compiler
