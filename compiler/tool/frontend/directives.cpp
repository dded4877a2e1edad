#include "compiler/tool/frontend/directives.h"

#include <llvm/ADT/SetVector.h>

namespace clsan::compiler {

bool is_predefined(const clang::Preprocessor& reader, clang::SourceLocation location) {
  const clang::SourceManager& sources = reader.getSourceManager();
  return sources.getFileID(sources.getExpansionLoc(location)) == reader.getPredefinesFileID();
}

bool is_drivers(const clang::Preprocessor& reader, clang::SourceLocation location) {
  return is_predefined(reader, location) && !reader.getSourceManager().isWrittenInCommandLineFile(location);
}

std::vector<clang::Token> rest_of_directive(const clang::Preprocessor& reader, clang::SourceLocation start) {
  const clang::SourceManager& sources = reader.getSourceManager();
  const auto [file, offset] = sources.getDecomposedSpellingLoc(start);
  const llvm::StringRef text = sources.getBufferData(file);
  clang::Lexer lexer(sources.getLocForStartOfFile(file), reader.getLangOpts(), text.begin(), text.begin() + offset,
                     text.end());
  lexer.setParsingPreprocessorDirective(true);
  std::vector<clang::Token> tokens;
  clang::Token token;
  for (lexer.LexFromRawLexer(token); !token.isOneOf(clang::tok::eod, clang::tok::eof); lexer.LexFromRawLexer(token)) {
    if (token.is(clang::tok::raw_identifier)) reader.LookUpIdentifierInfo(token);
    tokens.push_back(token);
  }
  return tokens;
}

std::vector<const clang::IdentifierInfo*> names_reached(const clang::Preprocessor& reader,
                                                        llvm::ArrayRef<clang::Token> tokens) {
  llvm::SetVector<const clang::IdentifierInfo*> names;
  const auto add = [&](llvm::ArrayRef<clang::Token> from, llvm::ArrayRef<const clang::IdentifierInfo*> parameters) {
    for (const clang::Token& token : from) {
      const clang::IdentifierInfo* name = token.getIdentifierInfo();
      if (name && !llvm::is_contained(parameters, name)) names.insert(name);
    }
  };
  add(tokens, {});
  for (std::size_t next = 0; next < names.size(); ++next) {
    if (const clang::MacroInfo* macro = programs_macro(reader, names[next])) add(macro->tokens(), macro->params());
  }
  return {names.begin(), names.end()};
}

const clang::MacroInfo* programs_macro(const clang::Preprocessor& reader, const clang::IdentifierInfo* name) {
  const clang::MacroInfo* macro = reader.getMacroInfo(name);
  return macro && !macro->isBuiltinMacro() && !is_drivers(reader, macro->getDefinitionLoc()) ? macro : nullptr;
}

}  // namespace clsan::compiler
