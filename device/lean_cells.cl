// The cells of a lean twin, which abi/shadow.h describes. An access adds its class and its user's code to a cell with
// one atomic OR, and learns from the old value who else has been there. lean_deep.cl calls these functions.

// What a work-item or a group adds to a cell beside its class. No code has all the bits of another, so the OR of some
// codes equals one of them only if there is no other. It is a Berger code.
CLSAN_INLINE uint clsan_code_of(uint id, uint bits) {
  const uint kept = id & ((1U << bits) - 1);
  return ((bits - popcount(kept)) << bits | kept) << CLSAN_LEAN_ID_SHIFT;
}

CLSAN_INLINE bool clsan_is_one_code(uint codes, uint bits) {
  return codes == clsan_code_of(codes >> CLSAN_LEAN_ID_SHIFT, bits);
}

CLSAN_INLINE bool clsan_conflicts(uint seen, uint use) {
  return (seen & (use == CLSAN_PLAIN_WRITE ? CLSAN_CLASS : CLSAN_CLASS & ~use)) != 0;
}

// The bits of a group cell that stand for a class.
CLSAN_INLINE uint clsan_class_in_group(uint use) { return use == CLSAN_PLAIN_WRITE ? use | CLSAN_LEAN_IS_WRITE : use; }

// Whether a cell of local memory is written, and neither conflicts with an access nor has anything to learn from it.
CLSAN_INLINE bool clsan_is_settled(const clsan_Context* context, uint seen, uint use) {
  const uint mine = CLSAN_LEAN_WRITTEN | context->epoch | clsan_class_in_group(use);
  if (use == 0) return (seen & CLSAN_LEAN_WRITTEN) != 0;
  const bool is_own = !((seen ^ (mine | context->code_in_local)) & (mine | CLSAN_LEAN_EPOCH | CLSAN_LEAN_CODES));
  const uint state = CLSAN_LEAN_WRITTEN | CLSAN_LEAN_EPOCH | CLSAN_LEAN_CODES | CLSAN_CLASS;
  return is_own | ((use != CLSAN_PLAIN_WRITE) & ((seen & state) == (mine | CLSAN_LEAN_CODES)));
}

// What is left of a group cell from an earlier epoch. A read is over at any barrier, but the others need the fence.
CLSAN_INLINE uint clsan_left_of(uint seen, uint epoch, uint fenced) {
  const bool is_unfenced = ((seen & CLSAN_LEAN_EPOCH) >= fenced) & ((seen & CLSAN_ATOMIC) != 0);
  const uint lasting =
      CLSAN_LEAN_CODES | clsan_class_in_group(seen & CLSAN_LEAN_IS_WRITE ? CLSAN_PLAIN_WRITE : CLSAN_ATOMIC);
  return (seen & (CLSAN_LEAN_STORED | CLSAN_LEAN_WRITTEN)) | epoch |
         (is_unfenced ? (seen & lasting) | CLSAN_LEAN_UNFENCED : 0);
}

// The second user of a group cell sets all the bits of its codes, so that the others find nothing to add.
CLSAN_INLINE uint clsan_addition_to(uint seen, uint code, uint use) {
  return use ? (seen & CLSAN_LEAN_CODES & ~code ? CLSAN_LEAN_CODES : code) | clsan_class_in_group(use) : 0;
}

// Adds an access to a group cell in either address space, and leaves in `seen` what it met there. Whoever comes first
// after a barrier renews the cell. The result is less than any later value of that epoch, so the others do no harm.
#define CLSAN_ADD_TO_CELL(seen, cell, epoch, fenced, code, use, flags)                                             \
  do {                                                                                                             \
    seen = *(cell);                                                                                                \
    if ((use) && (seen & CLSAN_LEAN_EPOCH) < (epoch)) atomic_max(cell, seen = clsan_left_of(seen, epoch, fenced)); \
    const uint clsan_added = clsan_addition_to(seen, code, use) | (flags);                                         \
    if (clsan_added & ~seen) seen = atomic_or(cell, clsan_added);                                                  \
  } while (0)

CLSAN_INLINE volatile local uint* clsan_local_cell(const clsan_Context* context, clsan_Bounds bounds, uint at) {
  return (local uint*)context->cells + ((uint)bounds.cells + (at >> (bounds.mode & CLSAN_GRAIN)));
}

CLSAN_INLINE bool clsan_is_out_of_epochs(const clsan_Context* context) { return context->epoch == CLSAN_LEAN_EPOCH; }

// A fence makes sure that no work-item is still adding to a cell once another has renewed it.
CLSAN_INLINE void clsan_begin_epoch(clsan_Context* context, uint fences) {
  mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  context->epoch = min(context->epoch + (1U << CLSAN_LEAN_EPOCH_SHIFT), (uint)CLSAN_LEAN_EPOCH);
  if (fences & CLK_LOCAL_MEM_FENCE) context->epoch_of_local_fence = context->epoch;
  if (fences & CLK_GLOBAL_MEM_FENCE) context->epoch_of_global_fence = context->epoch;
}
