#pragma once

#include <map>
#include <set>
#include <string>

#include "compiler/tool/analysis/address_arithmetic.h"
#include "compiler/tool/analysis/bounds_proofs.h"
#include "compiler/tool/analysis/module_summary.h"
#include "compiler/tool/analysis/struct_arrays.h"
#include "compiler/tool/rewrite/invariants.h"
#include "compiler/tool/rewrite/pass.h"
#include "compiler/tool/rewrite/provenance.h"
#include "compiler/tool/rewrite/summary.h"
#include "compiler/tool/rewrite/token_stream.h"

namespace clsan::compiler {

/// What the rewriting of one unit works with, and adds to.
struct UnitContext {
  const TwinRequest& request;
  const ModuleSummary& module;
  const BoundsProofs& proofs;
  const Passes& passes;
  Twin& twin;
  const Frontend& frontend;
  TokenStream& tokens;
  EffectCache effects;
  std::map<const clang::Decl*, std::uint32_t> declared;  ///< Indices into Twin::declared.
  StructArrays struct_arrays{frontend.functions(), module.calls};
};

/// One function while it is rewritten: its analyses, and the means to change its text.
class FunctionContext {
 public:
  FunctionContext(UnitContext& its_unit, const clang::FunctionDecl& its_declaration, bool is_start);
  FunctionContext(const FunctionContext&) = delete;

  /// A name that nothing else in the function has.
  Code fresh(const char* stem) { return "clsan_" + Code(stem) + code::spell(++names_); }

  /// With the replacements made so far.
  [[nodiscard]] Code text(const clang::Stmt* statement) const { return unit.tokens.text(statement); }
  /// Replaces an expression by statements whose last one gives its value.
  void replace(const clang::Expr* expression, const Code& statements);
  /// Puts a statement in braces, between two pieces of code.
  void surround(const clang::Stmt* statement, const Code& before, const Code& after);
  /// Puts code after a statement, with braces only where they are needed.
  void append(const clang::Stmt* statement, const Code& after);
  /// Runs one of two copies of a statement, after `setup`. The constant `flag` is 1 in the copy that runs if the
  /// condition holds, and 0 in the other.
  void split_in_two(const clang::Stmt& statement, const Code& setup, const Code& condition, const Code& flag);
  /// Puts `keyword` in place of `return`, and `jump` after the statement.
  void leave_by(const clang::ReturnStmt& statement, const Code& keyword, const Code& jump);
  /// An attribute has to stay in front of its loop.
  [[nodiscard]] const clang::Stmt* with_attributes(const clang::Stmt* statement) const;

  /// These two return the number by which a fault names the place.
  std::uint32_t add_site(const clang::Expr* at);
  std::uint32_t add_site(const MemoryAccess& access);
  Site& site(std::uint32_t number) { return unit.twin.sites.at(number); }

  /// Gives the access a site, and returns the condition under which the passes let it be performed.
  Code guard(GuardedAccess access);
  /// The condition for a load through `pointer`, which is a variable. A lean twin always performs a load from global
  /// memory, and points the variable at zeros if the guard fails.
  [[nodiscard]] Code guard_of_load(const Code& guard, const Code& pointer, clang::QualType pointee,
                                   std::uint64_t offset) const;
  /// Whether the twin has shadow memory, and an object of this type may have cells in it.
  [[nodiscard]] bool may_have_cells(clang::QualType type) const;
  /// Whether it is a local variable beside which the device has no room for the cells of a full twin. It may be null.
  [[nodiscard]] bool is_oversized(const clang::VarDecl* variable) const;

  UnitContext& unit;
  const clang::FunctionDecl& declaration;
  const std::string name;  ///< Its link_name.
  clang::ASTContext& ast;
  const bool starts_kernel;  ///< It is a kernel, and no other function calls it.
  const Code epilogue;       ///< If there is one, a `return` has to jump to code::kExit.

  const clang::ParentMap parents;
  const Effects& effects;
  const AddressArithmetic address_arithmetic{declaration, effects.aliased};
  Provenance provenance;
  FunctionSummary summary;

  Code prologue;  ///< The declarations that its body will begin with.
  /// The jumps that passes have deferred, and the number of their regions. See deferred_jumps.h.
  std::set<const clang::Stmt*> deferred_jumps;
  std::size_t regions = 0;
  /// The accesses so far that are not proven, each as often as the loops around it are to be unrolled.
  std::uint64_t checks = 0;

 private:
  /// With its semicolon.
  [[nodiscard]] TokenStream::Span whole_span(const clang::Stmt* statement) const;

  unsigned names_ = 0;
  Invariants invariants_;
};

/// What all the passes have a kernel run last.
Code kernel_epilogue(const Passes& passes);

}  // namespace clsan::compiler
