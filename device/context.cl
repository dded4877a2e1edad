// What each work-item of a twin carries about: the bounds of each pointer, and one context, which the kernel makes and
// every helper receives as `clsan`. The driver's compiler keeps only the fields that a kernel uses.

#define CLSAN_VALUE(expression) ((void)0, (expression))
// PoCL accepts -cl-std=CL2.0 and yet has no generic address space.
#define CLSAN_GENERIC_ADDRESS(pointer)                                                                    \
  (ulong)(__typeof__(__builtin_choose_expr(__builtin_types_compatible_p(char*, private char*), (pointer), \
                                           (const volatile void*)0)))(pointer)

// The memory that a pointer came from. Its size is 0 for the way in which it may not be used.
// For a sampler, `readable` tells that it has no addressing mode and `base` that it normalises.
typedef struct {
  ulong base, readable, writable;
  uint object;
  ulong before, after;  // What clsan_narrow has cut off.
#if CLSAN_LEAN
  bool is_at_base;  // Of a parameter: the pointer is `base`.
#endif
#if CLSAN_DEEP
  uint mode;
  ulong origin, cells;  // The address from which the cells and the bitmap count, and the index of its cell.
  global uint* bitmap;
#if CLSAN_RESOLVES
  uint may_be_global, may_be_local;  // Of vague bounds. See pointers.cl.
#endif
#endif
} clsan_Bounds;

#if CLSAN_FOLLOWS_NANS
// Where a value came from, if it is a NaN or an infinity. abi/floats.h describes the word.
typedef struct {
  uint word;
  ulong first, second, third;  // The bits of an operation's operands, or in the first a load's offset.
} clsan_Origin;
#endif

#if CLSAN_DEEP
// Which slots of a value nothing has written, and the origin of one of them. See poison.cl.
#if CLSAN_FOR_GPU
// With a struct, the time of NVIDIA's compiler grows far faster than a long run of arithmetic does.
typedef ulong2 clsan_Poison;
#define CLSAN_ORIGIN_OF(poison) (poison).x
#define CLSAN_SLOTS_OF(poison) (poison).y
#else
typedef struct {
  ulong origin;
  uint slots;
  uint unused;  // A struct with padding is copied through memory.
} clsan_Poison;
#define CLSAN_ORIGIN_OF(poison) (poison).origin
#define CLSAN_SLOTS_OF(poison) (poison).slots
#endif

// The poison of a private variable whose address a helper is given, and where in the variable that pointer leads.
typedef struct {
  clsan_Poison* words;
  uint count, object;
  ulong slot, byte;
} clsan_Loan;

// An async copy. See events.cl. With a vector for each field, PoCL 3.1 crashes.
typedef struct {
  uint event, site, start, bytes;
} clsan_Copy;
#endif

#if CLSAN_COMPACT
// The fields of the context that a compact twin's checks need, in memory. See compact.cl.
typedef struct {
  global ulong* log;
  global uint* flag;
  ulong launch;
  global ulong* pool;
  local ulong* cells;
  ulong now_local, now_global, fenced_local, fenced_global, shape;
  uint traits, first, local_index, sub_group_size;
} clsan_Common;
#endif

#if CLSAN_RESOLVES
// The variables to which a work-item has put pointers in memory. See pointers.cl.
enum { CLSAN_MOST_ESCAPED = 8 };
typedef struct {
  struct {
    ulong base;
    uint size;
    ushort object, has_end;  // One of the pointers may be just past it.
  } all[CLSAN_MOST_ESCAPED];
  uint count;
  uint is_lost;  // There may be a pointer that this would mislead about.
} clsan_Escaped;
#endif

typedef struct {
  global ulong* log;
  global uint* flag;
  ulong launch;
  clsan_Bounds returned;                  // Of the pointer that the last helper returned.
  const CLSAN_TABLE clsan_Bounds* known;  // The kernel's global and constant memory, and then its local memory.
  uint known_global, known_all;
  uint faults;
  uint4 spare_id_bits;
  uint unseen_zero;  // See floats.cl.
  uint noted_value;  // In a lean twin, 1 plus the site and fault of the latest bad value. See values.cl.
#if CLSAN_RESOLVES
  global const ulong* allocations;  // See abi/allocations.h.
 private
  clsan_Escaped* escaped;
  ulong stray;  // The last pointer that was outside its bounds when it was put in memory.
  clsan_Bounds stray_bounds;
#endif
#if CLSAN_FOLLOWS_NANS
  clsan_Origin in_private;     // For all private memory but the variables that have an origin of their own.
  clsan_Origin passed_origin;  // To or from a helper.
  clsan_Origin noted_origin;
  uint noted_store, noted_class;  // In a lean twin, the object word of the first bad store, and what it stored.
#endif
#if CLSAN_LEAN
  // The latest bad access, as abi/faults.h describes it, and the detail of its object word.
  uint noted, noted_member;
  ulong noted_offset;
  uint counted;  // What was `noted` until a loop counted it.
#endif
#if CLSAN_DEEP
  global ulong* pool;
  local ulong* cells;
  ulong now_local, now_global;        // The epoch and the work-item, as a cell holds them.
  ulong fenced_local, fenced_global;  // A cell below this was used before a barrier that fences its memory.
  ulong shape, votes;
  uint traits, covered;
  uint first, local_index;  // The id of the group's first work-item, and the linear local id of this one.
  uint sub_group_size;
  uint diverged, diverged_at, absentee;  // The scope and site of the vote that failed, and one who disagreed.
  uint barrier_hash, last_barrier, copies, unawaited, last_copy;
  uint events, pending;  // How many events there have been, and the bits of those that await a wait.
  clsan_Copy recent[4];
  uint met_unwritten;  // Whether the latest access did.
#if CLSAN_LEAN
  uint is_allowed, may_be_unwritten;        // Of the latest access.
  uint code, code_in_group, code_in_local;  // Those for a cell of the launch, and for a group cell in either memory.
  uint epoch, epoch_of_local_fence, epoch_of_global_fence;  // As a group cell holds them.
  uint noted_cell, noted_race, noted_use;                   // See lean_deep.cl, as for the next.
  ulong noted_race_at, noted_poison;
#endif
#if CLSAN_COMPACT
 private
  clsan_Common* common;
  clsan_Poison loaded;  // By the latest access.
#endif
  clsan_Poison passed[CLSAN_PASSED_POISONS];  // That of a helper's result, and those of its arguments.
#if CLSAN_LOANS
  clsan_Loan loans[CLSAN_LOANS];
#endif
#endif
} clsan_Context;

#if CLSAN_COMPACT
CLSAN_INLINE void clsan_share_epochs(const clsan_Context* context) {
  context->common->now_local = context->now_local;
  context->common->now_global = context->now_global;
  context->common->fenced_local = context->fenced_local;
  context->common->fenced_global = context->fenced_global;
}
#else
#define clsan_share_epochs(context) (void)0
#endif

// A GPU's compiler can drop checks in helpers too once it knows that the id is small.
CLSAN_INLINE size_t clsan_local_id(const clsan_Context* context, uint d) {
  return get_local_id(d) & ~(d == 0   ? context->spare_id_bits.x
                             : d == 1 ? context->spare_id_bits.y
                                      : context->spare_id_bits.z);
}
