#pragma once

#include <string>
#include <vector>

#include "compiler/tool/rewrite/token_stream.h"

namespace clsan::compiler {

/// What a unit's own text names, wherever that is: in blocks, in types and in the operands of sizeof too.
struct Mentions {
  Mentions(const Frontend& unit, const TokenStream& tokens);

  struct Call {
    clang::CallExpr* expression = nullptr;
    bool is_in_body = false;
  };

  /// A declaration inside a function or its parameter list, or a use of one.
  struct Local {
    const clang::NamedDecl* declaration = nullptr;
    clang::SourceLocation location;
  };

  std::vector<Call> calls;
  std::vector<Local> locals;
  std::vector<const clang::FunctionDecl*> block_scope_prototypes;
};

/// Clang loses the place of the function's name in calls such as `to_global(p)`, and with it the start of each
/// expression that begins there. This puts it back.
void restore_places_of_callees(const Mentions& mentions, const TokenStream& tokens);

/// Renames the variables, types and enumerators that would hide something from the checks, such as `int uint`.
void rename_hiding_locals(const Mentions& mentions, TokenStream& tokens);

/// What the twin calls a variable. Reports use the declaration's own name.
std::string name_in_twin(const clang::NamedDecl& declaration);

}  // namespace clsan::compiler
