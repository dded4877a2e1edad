#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "compiler/tool/frontend/clang.h"

namespace clsan::compiler {

/// The outermost operator of an lvalue. `p->rows[i].x` has the steps `.x`, `[i]` and `->rows`.
struct AccessStep {
  enum class Kind : std::uint8_t {
    none,         ///< The lvalue is a variable, a literal or some other whole.
    dereference,  ///< `*base`
    element,      ///< `base[index]`
    member,       ///< `base.name` or `base->name`
    swizzle,      ///< `base.xy` or `base->xy`
    lane,         ///< `base[index]`, of a vector
  };

  [[nodiscard]] bool selects_lanes() const { return kind == Kind::swizzle || kind == Kind::lane; }

  Kind kind = Kind::none;
  const clang::Expr* base = nullptr;
  bool base_is_pointer = false;
  const clang::Expr* index = nullptr;
  llvm::StringRef name;                    ///< Of a member or a swizzle. An anonymous member has none.
  std::uint64_t offset = 0;                ///< Of a member.
  llvm::SmallVector<std::uint32_t> lanes;  ///< Of a swizzle.
};

AccessStep last_step_of(const clang::Expr* lvalue, const clang::ASTContext& context);

/// Which lanes of the whole vector an expression stands for, in order. Empty if an index is not a constant.
llvm::SmallVector<std::uint32_t> lanes_in(const clang::Expr* expression, const clang::ASTContext& context);

/// An lvalue as what a pointer leads to, and the members and lanes selected from that.
struct AccessPath {
  /// The type of what the pointer leads to, or of the variable.
  [[nodiscard]] clang::QualType element() const {
    return pointer ? pointer->getType()->getPointeeType() : root->getType();
  }

  const clang::Expr* pointer = nullptr;  ///< Null if no pointer is involved.
  const clang::Expr* root = nullptr;     ///< `*pointer`, `pointer[index]` or a variable; null for `pointer->`.
  std::string selection;                 ///< As source text, such as ".position .xy".
  std::uint64_t offset = 0;
  clang::QualType accessed;                   ///< The whole vector, for lanes of one.
  unsigned lanes = 0;                         ///< Of that vector, up to the last one used; 0 for all.
  llvm::SmallVector<std::uint32_t> selected;  ///< The lanes used; empty for all.
  const clang::Expr* lane_index = nullptr;    ///< Of `vector[index]`, which comes after the selection.
};

AccessPath path_of(const clang::Expr* lvalue, const clang::ASTContext& context);

/// The array lvalue that an element belongs to; null if it is reached through a pointer.
const clang::Expr* array_of(const clang::ArraySubscriptExpr& element);

/// Whether the lvalue lies in a packed struct that it names. A plain pointer to it would forget that.
bool lies_in_packed(const clang::Expr* lvalue);

/// What an expression does to one run of bytes.
struct MemoryAccess {
  /// Which of the bytes it really uses; empty if all. A read of a struct does not use the padding.
  [[nodiscard]] std::vector<bool> used_bytes(const clang::ASTContext& context) const;

  const clang::Expr* expression = nullptr;  ///< An lvalue, or the call of a built-in.
  bool reads = false;
  bool writes = false;
  std::uint64_t size = 0;
  std::uint64_t alignment = 1;
  clang::QualType element;     ///< What its pointer points to. This has the address space.
  clang::QualType whole;       ///< What it is accessed as, if that is one object.
  std::vector<bool> swizzled;  ///< The bytes of the lanes that it names; empty if it names none.
  bool is_loose = false;       ///< It may be less aligned than its type, as in a packed struct.
  bool is_atomic = false;
  bool exchanges = false;  ///< What it writes does not depend on what it reads.
};

/// Of an lvalue with this path, leaving `reads` and `writes` to the caller. With a lane index it is the whole vector's.
MemoryAccess access_to(const clang::Expr* lvalue, const AccessPath& path, const clang::ASTContext& context);

/// Of the one element that a built-in's argument points to.
MemoryAccess access_through(const clang::CallExpr& call, unsigned argument, const clang::ASTContext& context);

}  // namespace clsan::compiler
