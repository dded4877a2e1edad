#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "compiler/protocol/facts.h"
#include "compiler/protocol/request.h"
#include "compiler/tool/frontend/clang.h"
#include "compiler/tool/frontend/ignore_comments.h"
#include "compiler/tool/frontend/include_files.h"

namespace clang {
class CompilerInstance;
}

namespace clsan::compiler {

/// Reads one unit as its driver does. Attach any observers to `preprocessor()`, then call `parse()` once.
///
/// The driver's declarations and macros count as a system header. Those of -D come from "<command line>".
class Frontend {
 public:
  struct Error {
    unsigned id = 0;  ///< One of clang::diag.
    clang::SourceLocation location;
    std::string text;  ///< "file:line:column: error: text".
  };

  /// Sees each error while the parser stands at it, and returns true to keep it out of `errors()`.
  using ErrorFilter = std::function<bool(const clang::Diagnostic&)>;

  /// Throws std::runtime_error if Clang cannot take the dialect.
  explicit Frontend(const Unit& unit);
  Frontend(const Frontend&) = delete;
  ~Frontend();

  void parse(ErrorFilter filter = {});

  clang::Preprocessor& preprocessor() const;
  clang::ASTContext& context() const;
  const std::vector<Error>& errors() const { return errors_; }
  const IncludeFiles& files() const { return *files_; }
  const std::vector<IgnoreComment>& ignore_comments() const { return comments_.all(); }

  /// The function definitions of the unit, in source order.
  std::vector<const clang::FunctionDecl*> functions() const;
  /// Of a range of tokens.
  Position position(clang::SourceRange range) const;

  // These two tell where the parser stands, so they serve only observers.
  const clang::FunctionDecl* current_function() const;
  const clang::NamedDecl* visible_declaration(const clang::IdentifierInfo* name) const;

 private:
  class Collector;

  /// Empty outside every definition, and until the unit is parsed.
  std::string function_around(clang::SourceLocation location) const;

  std::vector<Error> errors_;
  IgnoreComments comments_;
  std::vector<const clang::FunctionDecl*> definitions_;
  mutable std::map<clang::FileID, std::uint64_t> hashes_;
  ErrorFilter filter_;
  llvm::IntrusiveRefCntPtr<IncludeFiles> files_;
  std::unique_ptr<clang::CompilerInstance> compiler_;
};

}  // namespace clsan::compiler
