#pragma once

#include "compiler/tool/analysis/module_summary.h"

namespace clsan::compiler {

/// What rewriting found in a function. A kernel has the traits of all the functions that it reaches.
struct Traits {
  struct Space {
    SpaceUse use;
    bool has_atomics_or_volatiles = false;
    Builtin::Order order;  ///< What its atomics and fences can do between them.
  };

  void add(const Traits& other);
  /// Calls `change` for each space that a pointer to this type may lead to.
  void for_spaces_of(clang::QualType pointee, llvm::function_ref<void(Space&)> change);
  void describe(TwinKernelInfo& kernel) const;

  bool relies_on_group = false;
  bool knows_all_origins = true;
  bool resolves = false;  ///< It looks up pointers among the kernel's memory.
  bool checks_arrays = false;
  bool asks_local_id = false;
  std::size_t checks = 0;

  Space global;
  Space local;
  bool uses_local_memory = false;
  bool has_barriers = false;
  bool has_fences = false;
  bool uses_value_of_atomic = false;
  bool has_votes = false;
  bool may_part = false;
  bool is_foreseeable = true;
  std::size_t skippable_barriers = 0;  ///< Votes and calls of helpers that have some count too.
};

}  // namespace clsan::compiler
