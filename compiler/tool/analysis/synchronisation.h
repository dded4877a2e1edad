#pragma once

#include "compiler/protocol/twin.h"
#include "compiler/tool/analysis/builtins.h"

namespace clsan::compiler {

/// Whether a pointer to this type, which may be null, can lead into that memory.
bool may_be_global(clang::QualType pointee);
bool may_be_local(clang::QualType pointee);

/// The evidence that code orders its accesses by other means than barriers.
struct Synchronisation {
  struct Space {
    bool is_synchronised_by_hand = false;
    bool compares_and_swaps = false;
    bool has_atomics_or_volatiles = false;
    Builtin::Order order;  ///< What its atomics and fences can do between them.
  };

  void add(const Synchronisation& other);
  /// Weighs the evidence of all the functions that the kernel reaches.
  void describe(TwinKernelInfo& kernel) const;
  [[nodiscard]] bool may_rely_on_lockstep() const { return has_fences || restrains_compiler; }

  Space global;
  Space local;
  bool has_fences = false;
  bool uses_value_of_atomic = false;
  bool restrains_compiler = false;  ///< With a volatile read of shared memory, or with assembly that clobbers memory.
};

Synchronisation find_synchronisation(const clang::FunctionDecl& function);

/// Whether it has an atomic operation or a volatile read, by which it could wait for another work-item.
bool reads_signals(const clang::Stmt& statement);

}  // namespace clsan::compiler
