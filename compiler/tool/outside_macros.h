#pragma once

#include <set>
#include <string>

#include "compiler/tool/clang.h"

namespace clsan::compiler {

/// Collects the names that conditions test while they are undefined. The preprocessor owns it.
class OutsideMacros : public clang::PPCallbacks {
 public:
  explicit OutsideMacros(clang::Preprocessor& reader) : reader_(reader) {}

  /// Leaves out what the program defines at any point, such as an include guard.
  void add_to(std::set<std::string>& names) const {
    for (const clang::IdentifierInfo* name : tested_) {
      if (!name->hadMacroDefinition() && name->getName() != "defined") names.insert(name->getName().str());
    }
  }

 private:
  using Place = clang::SourceLocation;

  void Ifdef(Place at, const clang::Token&, const clang::MacroDefinition&) override { read_line(at); }
  void Ifndef(Place at, const clang::Token&, const clang::MacroDefinition&) override { read_line(at); }
  void If(Place at, clang::SourceRange, ConditionValueKind) override { read_line(at); }
  void Elif(Place at, clang::SourceRange, ConditionValueKind value, Place) override {
    if (value != CVK_NotEvaluated) read_line(at);
  }

  /// Clang has no callback for an undefined name that counts as 0.
  void read_line(Place directive) {
    const clang::SourceManager& sources = reader_.getSourceManager();
    if (!directive.isFileID() || sources.getFileID(directive) == reader_.getPredefinesFileID()) return;
    const auto [file, offset] = sources.getDecomposedLoc(directive);
    const llvm::StringRef text = sources.getBufferData(file);
    clang::Lexer lexer(sources.getLocForStartOfFile(file), reader_.getLangOpts(), text.begin(), text.begin() + offset,
                       text.end());
    std::set<const clang::IdentifierInfo*> seen;
    clang::Token token;
    lexer.LexFromRawLexer(token);
    for (lexer.LexFromRawLexer(token); !token.isAtStartOfLine() && token.isNot(clang::tok::eof);
         lexer.LexFromRawLexer(token)) {
      if (token.is(clang::tok::raw_identifier)) follow(reader_.LookUpIdentifierInfo(token), seen);
    }
  }

  void follow(const clang::IdentifierInfo* name, std::set<const clang::IdentifierInfo*>& seen) {
    if (!name || !seen.insert(name).second) return;
    const clang::MacroInfo* macro = reader_.getMacroInfo(name);
    if (!macro) {
      tested_.insert(name);
      return;
    }
    for (const clang::Token& token : macro->tokens()) {
      if (!llvm::is_contained(macro->params(), token.getIdentifierInfo())) follow(token.getIdentifierInfo(), seen);
    }
  }

  clang::Preprocessor& reader_;
  std::set<const clang::IdentifierInfo*> tested_;
};

}  // namespace clsan::compiler
