#pragma once

#include <vector>

#include "compiler/protocol/facts.h"
#include "compiler/tool/analysis/call_graph.h"
#include "compiler/tool/analysis/pointer_flow.h"
#include "compiler/tool/frontend/frontend.h"

namespace clsan::compiler {

/// Pointers converted into another address space. Clang drops such expressions from its tree, so this watches the
/// parse.
class SpaceCasts {
 public:
  /// Takes the preprocessor's token watcher.
  explicit SpaceCasts(Frontend& frontend);
  SpaceCasts(const SpaceCasts&) = delete;
  ~SpaceCasts();

  /// A Frontend::ErrorFilter.
  bool claim(const clang::Diagnostic& diagnostic);

  /// Whether the function's tree has lost an expression.
  bool damaged(const clang::Decl* function) const;

  std::vector<Flaw> flaws(const PointerFlow& flow, const CallGraph& calls) const;

 private:
  struct Conversion {
    const clang::FunctionDecl* function = nullptr;
    const clang::VarDecl* origin = nullptr;
    clang::QualType from;  ///< These two are what is pointed to.
    clang::QualType to;
    unsigned action = 0;
    clang::SourceRange range;
    std::string operand;
    bool is_null = false;
  };

  void read_operand(clang::SourceRange range, Conversion& conversion) const;
  Flaw explain(const Conversion& conversion, const clang::FunctionDecl* kernel, const clang::ParmVarDecl* origin) const;

  Frontend& frontend_;
  std::vector<clang::Token> tokens_;
  std::vector<Conversion> conversions_;
};

}  // namespace clsan::compiler
