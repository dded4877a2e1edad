// What a twin has to tell particular drivers' compilers. All of clsan's device code must build on every driver, from
// OpenCL C 1.2 and Clang 7 on.

#define CLSAN_COLD static __attribute__((noinline, cold))
// PoCL puts barriers into inlined loops that look uniform, which can take it for ever to compile, or go wrong.
#define CLSAN_LOOPS static __attribute__((noinline))

// A compact twin is to be quick to build. See compact.cl.
#if CLSAN_COMPACT
#define CLSAN_ROLLED _Pragma("unroll 1")
#else
#define CLSAN_ROLLED
#define CLSAN_HAS_ONLY_BUFFERS 0
#endif

// PoCL runs a work-group as loops over its work-items, one from each barrier to the next. Where a branch decides which
// barrier comes next, it sends all work-items the way of the first.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define CLSAN_FOLLOWS_FIRST 1
// A call that the optimiser cannot see into, remove, copy or merge. PoCL 5 and 6 abort on inline assembly.
#define CLSAN_OPAQUE static __attribute__((noinline, noduplicate, nomerge))
CLSAN_OPAQUE bool clsan_hide(volatile bool value) { return value; }
#define CLSAN_JOIN (void)clsan_hide(true)         // See compiler/tool/passes/pocl_joins.cpp.
#define CLSAN_OUTLINED __attribute__((noinline))  // See compiler/tool/passes/pocl_outlining.cpp.
// PoCL adds barriers of its own to the loops that it takes for uniform, and is often wrong about those of a twin. Its
// search for uniform code ends at a branch with two sides whose condition depends on the work-item.
#define CLSAN_SEEM_TO_DIVERGE           \
  volatile bool clsan_side;             \
  if (get_local_id(0) == ~clsan_launch) \
    (void)clsan_hide(true);             \
  else                                  \
    clsan_side = true
// It also keeps each private array once for every work-item of a group, all on one thread's stack. A twin from SPIR-V
// declares its table itself.
#ifndef CLSAN_TABLE
#define CLSAN_TABLE local
#endif
// PoCL 7 keeps the global id in a variable, which it does not reset for a first work-item that it runs ahead of the
// others. The local id is right there too.
CLSAN_INLINE size_t clsan_global_id(uint d) {
#if __OPENCL_C_VERSION__ >= 200
  return get_global_offset(d) + get_group_id(d) * get_enqueued_local_size(d) + get_local_id(d);
#else
  return get_global_offset(d) + get_group_id(d) * get_local_size(d) + get_local_id(d);
#endif
}
CLSAN_INLINE size_t clsan_global_linear_id(void) {
  const size_t x = clsan_global_id(0) - get_global_offset(0), y = clsan_global_id(1) - get_global_offset(1);
  return ((clsan_global_id(2) - get_global_offset(2)) * get_global_size(1) + y) * get_global_size(0) + x;
}
#define get_global_id(d) clsan_global_id(d)
#if __OPENCL_C_VERSION__ >= 200
#define get_global_linear_id() clsan_global_linear_id()
#endif
#else
#define CLSAN_FOLLOWS_FIRST 0
#define clsan_hide(value) (value)
#define CLSAN_JOIN
#define CLSAN_OUTLINED
#define CLSAN_SEEM_TO_DIVERGE
#define CLSAN_TABLE private
#endif

// Intel's CPU runtime runs both sides of a branch for a vector of work-items, under masks. It makes a call even if no
// lane is active, unless that call is in a loop whose end it cannot foresee. So a function that is rarely wanted
// returns 0 or 1 through CLSAN_UNFORESEEN, and is called in a loop that has only one turn.
#if !CLSAN_FOR_GPU && !CLSAN_FOLLOWS_FIRST
CLSAN_INLINE uint clsan_unforeseen(volatile uint value) { return value; }
#define CLSAN_UNFORESEEN(value) clsan_unforeseen(value)
#define CLSAN_CALL_RARELY(result, call) \
  do result = call;                     \
  while (result > 1)
#else
#define CLSAN_UNFORESEEN(value) (value)
#define CLSAN_CALL_RARELY(result, call) result = call
#endif

#ifdef CLSAN_BARRIER_BLOCKS  // See compiler/tool/passes/pocl_barrier_blocks.cpp.
#define CLSAN_BEFORE_BARRIER \
  if (clsan_hide(false)) CLSAN_JOIN
#else
#define CLSAN_BEFORE_BARRIER
#endif

// Kernels for NVIDIA often rely on a warp's lanes running in step. Since Volta, lanes that wait at the end of a branch
// may go on alone if the others are in a loop with an atomic, as shadow memory's is. So they are made to wait.
#ifdef __NV_CL_C_VERSION
CLSAN_INLINE uint clsan_active_lanes(void) {
  uint lanes;
  __asm__ volatile("activemask.b32 %0;" : "=r"(lanes));
  return lanes;
}
// It must be a call: in line, the driver's compiler makes a wait of it that hangs where many lanes contend for a cell.
CLSAN_LOOPS void clsan_wait_for_lanes(uint lanes) { __asm__ volatile("bar.warp.sync %0;" : : "r"(lanes) : "memory"); }
#else
CLSAN_INLINE uint clsan_active_lanes(void) { return 0; }
CLSAN_INLINE void clsan_wait_for_lanes(uint lanes) {}
#endif
