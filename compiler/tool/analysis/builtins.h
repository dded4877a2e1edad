#pragma once

#include <cstdint>
#include <optional>

#include "compiler/protocol/facts.h"
#include "compiler/tool/frontend/clang.h"

namespace clsan::compiler {

/// What a function that the driver supplies does. builtins.cpp has the table, and is the only file that knows names.
struct Builtin {
  enum class Kind : std::uint8_t {
    unknown,     ///< Not in the table, so what it does with a pointer cannot be checked.
    intrinsic,   ///< Clang's own, which need not even evaluate its arguments.
    arithmetic,  ///< Its value follows from its arguments.
    query,       ///< Of an id or a size.
    second_result,
    vector_transfer,
    block_transfer,  ///< A sub-group moves a block of memory together.
    image_transfer,
    async_copy,
    strided_async_copy,
    wait_for_copies,
    atomic,
    fence,
    barrier,
    sub_group_barrier,
    group_function,
    sub_group_function,
    address_space_cast,
    address_only,  ///< It takes a pointer and leaves the memory alone.
    print,
  };

  /// Which lanes of its arguments each lane of an arithmetic function's value comes from.
  enum class Lanes : std::uint8_t {
    same,
    selected,       ///< Of the first or the second, as the third says.
    selected_bits,  ///< The same for each bit.
    rearranged,
  };

  /// A memory order, as the sides of a synchronisation that it can be.
  struct Order {
    bool acquires = false;
    bool releases = false;
  };

  /// Whether all of a group's work-items must call it.
  [[nodiscard]] bool needs_whole_group() const;
  /// Whether work-items wait for each other in it.
  [[nodiscard]] bool synchronises() const;
  [[nodiscard]] bool asks(Formula::Op query) const { return kind == Kind::query && op == query; }

  Kind kind = Kind::unknown;
  bool reads = false;  ///< Through its pointer or image, like `writes`.
  bool writes = false;
  bool varies = false;      ///< Work-items of one group may get different values for the same arguments.
  bool moves_bits = false;  ///< It hands on its arguments' bits without regard to their meaning.
  bool is_aligned = false;  ///< To the whole vector, of which one with 3 lanes takes the space of 4.
  bool compares = false;    ///< It writes only if it finds the expected value.
  bool exchanges = false;   ///< What it writes does not depend on what it reads.
  bool is_signal = false;   ///< Kernels use it for little else than to synchronise.
  bool is_cheap = false;    ///< Of floating-point arithmetic: it takes about as long as a check of its result would.
  bool tests_for_nan = false;
  bool tests_for_infinity = false;
  Order order;  ///< Unless an argument gives it.
  /// For integers its value is `op` of the first two arguments, and then `next_op` of that and the third.
  std::optional<Formula::Op> op;
  std::optional<Formula::Op> next_op;
  bool is_exact = true;  ///< Otherwise large operands give what the device likes.
  Lanes lanes = Lanes::same;
};

/// Null for a function that the program defines, or declares so that another unit may define it.
const Builtin* builtin_of(const clang::FunctionDecl& function);
const Builtin* called_builtin(const clang::CallExpr& call);
/// Null unless the statement calls a built-in of this kind.
const clang::CallExpr* as_call_of(Builtin::Kind kind, const clang::Stmt* statement);

/// Null unless the statement is a call of a whole work-group's barrier.
const clang::CallExpr* as_barrier(const clang::Stmt* statement);

/// Whether a built-in of this name deals with sub-groups, even one that the table lacks.
bool deals_with_sub_groups(llvm::StringRef name);

/// Whether a built-in of this name may be far less accurate than its ordinary form.
bool is_approximation(llvm::StringRef name);

/// Whether a built-in of this name gives its argument's value in another type.
bool is_conversion(llvm::StringRef name);

/// Whether the table has a function of this name.
bool is_builtin_name(llvm::StringRef name);

/// The flags of a barrier or a fence, with their values in Clang's opencl-c-base.h.
inline constexpr std::int64_t kLocalFence = 1;
inline constexpr std::int64_t kGlobalFence = 2;

/// What a built-in does with a pointer argument, which it never keeps.
struct PointerUse {
  enum class Extent : std::uint8_t {
    element,  ///< The one it points to.
    vector,   ///< `lanes` elements, `stride` elements on for each unit of the argument before it.
    block,    ///< `lanes` elements for each work-item of a sub-group, interleaved.
    copy,     ///< As many elements as the third argument says.
    unknown,
  };

  bool reads = false;
  bool writes = false;
  Extent extent = Extent::element;
  unsigned lanes = 1;
  unsigned stride = 1;
  bool is_atomic = false;
  bool write_is_conditional = false;
};

/// Absent unless the call is to a built-in for which that is known.
std::optional<PointerUse> pointer_use(const clang::CallExpr& call, unsigned argument);

}  // namespace clsan::compiler
