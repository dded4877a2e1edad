#pragma once

#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "compiler/protocol/twin.h"
#include "compiler/tool/analysis/builtins.h"
#include "compiler/tool/analysis/memory_access.h"
#include "compiler/tool/rewrite/code.h"
#include "device/abi/arguments.h"

namespace clsan::compiler {

class BuiltinCall;
class FunctionContext;

/// An lvalue that holds what a store is about to write.
struct StoredValue {
  Code lvalue;
  clang::QualType type;  ///< Null for a private one.
  std::uint64_t size = 0;
  Code is_known;  ///< Empty if the lvalue can always be read.
};

/// What an access does to shadow memory. The passes `uninit` and `races` fill it in, and `shadow` then makes one call
/// of it, so that each cell is swapped only once.
struct ShadowUpdate {
  std::vector<bool> used;  ///< See MemoryAccess::used_bytes.
  std::vector<Code> how;   ///< The flags of the word `how` in device/abi/shadow.h.
  Code value_hash = "0";
  std::uint64_t spoils_by = 0;  ///< If it may leave local memory unwritten, the bytes that then go together.
  bool finds_poison = false;    ///< It is a load, and its value has poison.
  std::vector<Code> then;       ///< Expressions to evaluate once the cells are up to date.
};

/// An access of the form `base[index]`, where the base is an array variable or a parameter that is never assigned.
struct Subscript {
  Code index;
  clang::QualType type;      ///< Of the index in the source.
  std::uint64_t stride = 0;  ///< In bytes, like the next.
  std::uint64_t offset = 0;  ///< Of the member that is accessed.
  bool is_of_array = false;
};

/// An access whose operands have been evaluated.
struct GuardedAccess : MemoryAccess {
  [[nodiscard]] unsigned use() const { return (reads ? abi::CLSAN_READ : 0) | (writes ? abi::CLSAN_WRITE : 0); }
  /// A condition that holds if it misses its bounds. It may be performed even so, if the user has asked for that.
  [[nodiscard]] Code is_outside() const {
    return is_proven ? "0" : code::call("clsan_is_outside", bounds, address, size);
  }

  Code bounds;   ///< A clsan_Bounds, of the memory that its pointer came from.
  Code address;  ///< A ulong.
  std::uint32_t site = 0;
  bool is_proven = false;  ///< It cannot miss its bounds.
  bool is_lane = false;    ///< Its bounds are those of one vector.
  std::optional<Subscript> subscript;
  std::optional<StoredValue> stored;
  std::optional<ShadowUpdate> shadow;  ///< Absent unless it uses bytes that may have cells.
};

/// The source or the destination of an async copy. The size is that of one element.
struct CopySide : GuardedAccess {
  Code count;
  Code stride;
};

/// One check that a twin makes, or one thing that it does for a driver.
///
/// Text is replaced from the inside out, so there is only one walk over each function. FunctionRewriter makes it, and
/// calls each pass in the order of passes/table.cpp. A pass lives for the whole program, and keeps its own state.
class Pass {
 public:
  virtual ~Pass() = default;

  /// The walk over a function is about to begin. This is the place for analyses.
  virtual void begin(FunctionContext& /*function*/) {}
  /// These two come before and after the parts of each statement or expression are rewritten.
  virtual void before(FunctionContext& /*function*/, const clang::Stmt& /*statement*/) {}
  virtual void after(FunctionContext& /*function*/, const clang::Stmt& /*statement*/) {}

  /// A condition for performing the access, which is evaluated only if those of earlier passes hold. It is asked for
  /// each load, store and update in memory whose bounds are known, also those of built-ins.
  virtual std::optional<Code> guard(FunctionContext& /*function*/, GuardedAccess& /*access*/) { return std::nullopt; }
  /// Whether guard() must also be asked for accesses to this type that are proven to be in bounds.
  [[nodiscard]] virtual bool guards_proven(clang::QualType /*element*/) const { return false; }
  /// May add conditions to an async copy, for the sides whose bounds are known. If one fails, nothing is copied.
  virtual void guard_copy(FunctionContext& /*function*/, BuiltinCall& /*copy*/, llvm::ArrayRef<CopySide> /*sides*/) {}

  /// Statements that a guarded `+=` or the like runs once it has loaded the value `old`.
  virtual Code before_update(const clang::BinaryOperator& /*update*/, const Code& /*old*/) { return ""; }

  /// May add expressions to evaluate between the arguments of a call and the helper's body.
  virtual void enter_helper(FunctionContext& /*function*/, const clang::CallExpr& /*call*/,
                            std::vector<Code>& /*steps*/) {}
  /// A call whose arguments have been rewritten. `builtin` is null for a function of the program.
  virtual void call(FunctionContext& /*function*/, const clang::CallExpr& /*call*/, const Builtin* /*builtin*/) {}

  /// Whether read() must be told of each read of this variable.
  [[nodiscard]] virtual bool follows(const clang::VarDecl* /*variable*/) const { return false; }
  /// The lvalue is the variable or a part of it.
  virtual void read(FunctionContext& /*function*/, const clang::Expr& /*lvalue*/, const clang::VarDecl& /*variable*/) {}

  /// May add to the expression for a variable's bounds.
  virtual void extend_bounds(FunctionContext& /*function*/, const clang::VarDecl& /*variable*/, Code& /*bounds*/) {}

  /// Statements that a kernel runs once it has its context, and those that it runs last, even after a `return`.
  [[nodiscard]] virtual Code kernel_prologue(const clang::FunctionDecl& /*kernel*/) const { return ""; }
  [[nodiscard]] virtual Code kernel_epilogue() const { return ""; }

  /// Once all is rewritten, this says what the host needs to know of a kernel that reaches these functions.
  virtual void summarise(TwinKernelInfo& /*kernel*/, const std::set<std::string>& /*reached*/) {}
  /// Last of all come the macros that the pass's device code depends on.
  [[nodiscard]] virtual Code macros(const Twin& /*twin*/) const { return ""; }
};

using Passes = std::vector<std::unique_ptr<Pass>>;

}  // namespace clsan::compiler
