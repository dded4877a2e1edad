// What deep mode does where a work-group acts together: at its start and end, at barriers and at async copies. It
// follows shadow_memory.cl.
//
// A barrier that only some work-items reach may hang the device, so the group votes before each branch that could
// lead to one. If it disagrees it is apart until the branch's scope ends, and meanwhile reports barriers and skips them.

// The traits of a kernel.
enum { CLSAN_SHARES = 1, CLSAN_VOTES = 2, CLSAN_COMPARES_TRAILS = 4 };
// The words before the cells in local memory.
enum { CLSAN_BALLOTS = 0, CLSAN_FIRST_TRAIL = 4, CLSAN_COPIES = 8 };

CLSAN_INLINE bool clsan_finds_divergence(const clsan_Context* context) {
  return (context->shape >> 48 & CLSAN_FINDS_DIVERGENCE) != 0;
}

CLSAN_INLINE void clsan_blame(const clsan_Context* context, uint site, uint fault, uint other_site, uint place, uint other_place) {
  clsan_record(context->log, context->flag, context->launch, site * CLSAN_FAULTS + fault, other_site << 16 | CLSAN_NULL_OBJECT,
               context->shape, context->first + other_place, context->first + place);
}

// A plan has the shape, without sizes if the driver chose them, and then the words of local memory to clear below the
// bytes of local variables that have cells.
CLSAN_INLINE void clsan_enter(clsan_Context* context, global ulong* arena, local ulong* cells, ulong2 plan, uint traits) {
  const uint x = get_local_size(0), y = get_local_size(1), z = get_local_size(2);
  const ulong shape = clsan_side(plan.x, 0) ? plan.x : plan.x | x | (ulong)y << 14 | (ulong)z << 28;
  context->arena = arena;
  context->cells = cells;
  context->shape = shape;
  context->covered = plan.y >> 32;
  context->traits = traits;
  context->place = ((uint)get_local_id(2) * clsan_side(shape, 1) + (uint)get_local_id(1)) * clsan_side(shape, 0) + (uint)get_local_id(0);
  context->first = (((uint)get_group_id(2) * (uint)get_num_groups(1) + (uint)get_group_id(1)) * (uint)get_num_groups(0) +
                    (uint)get_group_id(0)) * (clsan_group_size(shape) + 1);
  context->fenced_local = 1UL << (clsan_epoch_shift(shape, true) + CLSAN_PHASE_BITS);
  context->now_local = context->fenced_local | (ulong)context->place << clsan_id_shift(true);
  context->now_global = (ulong)(context->first + context->place) << clsan_id_shift(false);
#if CLSAN_SUB_GROUPS
  context->team_size = get_max_sub_group_size();
#endif
  if (!(traits & CLSAN_SHARES)) return;
  for (uint i = (get_local_id(2) * y + get_local_id(1)) * x + get_local_id(0); i < (uint)plan.y; i += x * y * z) cells[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  CLSAN_FUNNEL;
}

// 0 if the whole group has the same condition, and else 1 plus the place of a work-item that has the other.
CLSAN_INLINE uint clsan_dissenter(clsan_Context* context, bool taken) {
  // Two pairs of ballots take turns, so that one barrier is enough.
  const ulong number = ++context->votes;
  volatile local ulong* const ballots = context->cells + CLSAN_BALLOTS + number % 2 * 2;
  ballots[taken] = number << 16 | context->place;
  barrier(CLK_LOCAL_MEM_FENCE);
  const ulong against = ballots[!taken];
  return (against >> 16 == number) & clsan_finds_divergence(context) ? (against & 0xFFFF) + 1 : 0;
}

#if CLSAN_FOLLOWS_FIRST
// The work-item is on one side of a branch. If that is not its own, the driver has sent it after the group's first,
// past any barrier that it would have been blamed for.
CLSAN_OPAQUE void clsan_check_side(global ulong* log, global uint* flag, ulong launch, uint site, ulong shape, uint first, uint place,
                                   bool is_own_side) {
  if (!is_own_side) clsan_record(log, flag, launch, site * CLSAN_FAULTS + CLSAN_MISLED, CLSAN_NULL_OBJECT, shape, first, first + place);
}

CLSAN_INLINE bool clsan_branch(const clsan_Context* context, uint site, bool taken) {
  if (clsan_hide(taken)) {
    clsan_check_side(context->log, context->flag, context->launch, site, context->shape, context->first, context->place, taken);
    return true;
  }
  clsan_check_side(context->log, context->flag, context->launch, site, context->shape, context->first, context->place, !taken);
  return false;
}
#else
#define clsan_branch(context, site, taken) (taken)
#endif

CLSAN_INLINE bool clsan_vote(clsan_Context* context, uint site, uint scope, bool taken) {
  if (!(context->traits & CLSAN_VOTES)) return taken;
  if (!context->apart) {
    const uint dissenter = clsan_dissenter(context, taken);
    context->apart = dissenter ? scope : 0;
    context->parted_at = site;
    context->absentee = dissenter - 1;
    CLSAN_FUNNEL;
  }
  return clsan_branch(context, site, taken);
}

// For a branch whose first side is sure to reach the barrier. Unless all take that side, all go on with the other.
CLSAN_INLINE bool clsan_insist(clsan_Context* context, uint site, uint barrier_site, bool taken) {
  if (!(context->traits & CLSAN_VOTES)) return taken;
  const uint dissenter = context->apart ? context->absentee + 1 : clsan_dissenter(context, taken);
  if (dissenter && taken) {
    clsan_blame(context, barrier_site, CLSAN_DIVERGED, (context->apart ? context->parted_at : site) + 1, context->place, dissenter - 1);
  }
  // Or the compiler branches on `taken` alone, and PoCL sends all the way of the first before any is blamed.
  return clsan_hide(taken && !dissenter);
}

CLSAN_INLINE void clsan_rejoin(clsan_Context* context, uint scope) {
  if (context->apart == scope) context->apart = 0;
}

// Adds 1 to the counter in these bits, unless it is full, and clears those down to `lowest`.
CLSAN_INLINE ulong clsan_count_on(ulong now, uint lowest, uint from, uint to) {
  if (~now << (64 - to) >> (64 - to + from) == 0) return now;
  return (now + (1UL << from)) & ~((1UL << from) - (1UL << lowest));
}

// Whether to go on to a call that the whole group must make.
CLSAN_INLINE bool clsan_is_together(clsan_Context* context, uint site) {
  context->trail = ((context->trail >> 14) * 40503 + site + 1) << 14 | ((context->trail + 1) & 0x3FFF);
  context->last_barrier = site;
  if (!context->apart) return true;
  clsan_blame(context, site, CLSAN_DIVERGED, context->parted_at + 1, context->place, context->absentee);
  return false;
}

// The same for a barrier.
CLSAN_INLINE bool clsan_arrive(clsan_Context* context, uint site, uint fences) {
  const uint in_local = clsan_epoch_shift(context->shape, true), in_global = clsan_epoch_shift(context->shape, false);
  context->now_local = clsan_count_on(context->now_local, in_local, in_local + CLSAN_PHASE_BITS, 64);
  context->now_global = clsan_count_on(context->now_global, in_global, in_global + CLSAN_PHASE_BITS, 64);
  if (fences & CLK_LOCAL_MEM_FENCE) context->fenced_local = context->now_local & ~0UL << (in_local + CLSAN_PHASE_BITS);
  if (fences & CLK_GLOBAL_MEM_FENCE) context->fenced_global = context->now_global & ~0UL << (in_global + CLSAN_PHASE_BITS);
  return clsan_is_together(context, site);
}

CLSAN_INLINE bool clsan_arrive_in_team(clsan_Context* context, uint fences) {
  const uint in_local = clsan_epoch_shift(context->shape, true), in_global = clsan_epoch_shift(context->shape, false);
  if (fences & CLK_LOCAL_MEM_FENCE) context->now_local = clsan_count_on(context->now_local, in_local, in_local, in_local + 4);
  if (fences & CLK_GLOBAL_MEM_FENCE) context->now_global = clsan_count_on(context->now_global, in_global, in_global, in_global + 4);
  return true;
}

// Whether to copy. The first work-item to make the group's nth copy leaves a digest of its arguments for the others.
CLSAN_INLINE bool clsan_begin_copy(clsan_Context* context, uint site, ulong to, ulong from, ulong count, ulong stride, bool is_new) {
  if (!clsan_is_together(context, site)) return false;
  context->unawaited += is_new || context->unawaited == 0;
  context->last_copy = site;
  if (!clsan_finds_divergence(context)) return true;
  const ulong mix = 0x9E3779B97F4A7C15UL, number = ++context->copies & 0xFFFFF;
  const ulong mine = number << 44 | ((((to * mix + from) * mix + count) * mix + stride) * mix >> 34) << 14 | context->place;
  volatile local ulong* const slot = context->cells + CLSAN_COPIES + number % 8;
  ulong seen = *slot;
  if (seen >> 44 < number) seen = clsan_swap_in_group(context, slot, seen, mine);
  if (seen >> 44 == number && (seen ^ mine) >> 14 != 0) clsan_blame(context, site, CLSAN_COPY_DIFFERS, 0, context->place, seen & 0x3FFF);
  return true;
}

// The copy's cells were filled in by the whole group, so the wait has to be a barrier on every driver.
CLSAN_INLINE bool clsan_await_copies(clsan_Context* context, uint site, uint events) {
  context->unawaited -= events < context->unawaited ? events : context->unawaited;
  if (!clsan_arrive(context, site, CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)) return false;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  return true;
}

// Divergence that no vote could foresee shows in the barriers that each work-item has passed.
CLSAN_INLINE void clsan_leave(const clsan_Context* context) {
  if (!(context->traits & CLSAN_SHARES)) return;
  if (context->place == 0 && (~context->fenced_local >> (clsan_epoch_shift(context->shape, true) + CLSAN_PHASE_BITS) == 0 ||
                              ~context->fenced_global >> (clsan_epoch_shift(context->shape, false) + CLSAN_PHASE_BITS) == 0)) {
    clsan_blame(context, context->last_barrier, CLSAN_OUT_OF_EPOCHS, 0, 0, 0);
  }
  if (!clsan_finds_divergence(context)) return;
  if (context->unawaited) clsan_blame(context, context->last_copy, CLSAN_COPY_UNAWAITED, 0, context->place, context->place);
  if (!(context->traits & CLSAN_COMPARES_TRAILS)) return;
  const ulong mine = (ulong)context->trail << 32 | context->last_barrier << 16 | 0x8000 | context->place;
  const ulong first = clsan_swap_in_group(context, context->cells + CLSAN_FIRST_TRAIL, 0UL, mine);
  if (first == 0 || (first ^ mine) >> 32 == 0) return;
  const bool went_further = (mine >> 32 & 0x3FFF) >= (first >> 32 & 0x3FFF);
  const ulong further = went_further ? mine : first, other = went_further ? first : mine;
  clsan_blame(context, further >> 16 & 0xFFFF, CLSAN_DIVERGED, 0, further & 0x3FFF, other & 0x3FFF);
}
