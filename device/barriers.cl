// Counts epochs at barriers, and finds barriers and async copies that only some work-items of a group reach.
//
// Such a barrier may hang the device, so it has to be found beforehand. `if (i < n) { ... barrier(...); }` becomes
// `if (clsan_vote(..., i < n)) { ... if (clsan_arrive(...)) barrier(...); }`. If the group disagrees in the vote, it
// has diverged until the branch's scope ends. Meanwhile clsan_arrive records each barrier as a fault, and has it
// skipped.

// The words of the group header, which comes before the cells in local memory. uninit.cl has words 5 to 7.
enum { CLSAN_BALLOTS = 0, CLSAN_FIRST_BARRIER_HASH = 4, CLSAN_COPIES = 8 };

CLSAN_INLINE bool clsan_finds_divergence(const clsan_Context* context) {
  return (clsan_mode_of_shape(context->shape) & CLSAN_FINDS_DIVERGENCE) != 0;
}

CLSAN_INLINE void clsan_blame(const clsan_Context* context, uint site, uint fault, uint other_site, uint local_index,
                              uint other_index) {
  clsan_record(context->log, context->flag, context->launch, clsan_pack_site(site, fault),
               clsan_pack_object(CLSAN_NULL_OBJECT, other_site), context->shape, context->first + other_index,
               context->first + local_index);
}

// 0 if the whole group has the same condition, and else 1 plus the linear local id of a work-item that has the other.
CLSAN_INLINE uint clsan_dissenter(clsan_Context* context, bool taken) {
  // Two pairs of ballots take turns, so that one barrier is enough.
  const ulong number = ++context->votes;
  volatile local ulong* const ballots = context->cells + CLSAN_BALLOTS + number % 2 * 2;
  ballots[taken] = number << 16 | context->local_index;
  CLSAN_BEFORE_BARRIER;
  barrier(CLK_LOCAL_MEM_FENCE);
  const ulong against = ballots[!taken];
  return ((against >> 16 == number) & clsan_finds_divergence(context)) ? (against & 0xFFFF) + 1 : 0;
}

#if CLSAN_FOLLOWS_FIRST
// The work-item is on one side of a branch. If that is not its own, the driver has sent it after the group's first,
// past any barrier that it would have been blamed for.
CLSAN_OPAQUE void clsan_check_side(global ulong* log, global uint* flag, ulong launch, uint site, ulong shape,
                                   uint first, uint local_index, bool is_own_side) {
  if (!is_own_side)
    clsan_record(log, flag, launch, clsan_pack_site(site, CLSAN_MISLED), CLSAN_NULL_OBJECT, shape, first,
                 first + local_index);
}

CLSAN_INLINE bool clsan_branch(const clsan_Context* context, uint site, bool taken) {
  if (clsan_hide(taken)) {
    clsan_check_side(context->log, context->flag, context->launch, site, context->shape, context->first,
                     context->local_index, taken);
    return true;
  }
  clsan_check_side(context->log, context->flag, context->launch, site, context->shape, context->first,
                   context->local_index, !taken);
  return false;
}
#else
#define clsan_branch(context, site, taken) (taken)
#endif

CLSAN_INLINE bool clsan_vote(clsan_Context* context, uint site, uint scope, bool taken) {
  if (!(context->traits & CLSAN_VOTES)) return taken;
  if (!context->diverged) {
    const uint dissenter = clsan_dissenter(context, taken);
    context->diverged = dissenter ? scope : 0;
    context->diverged_at = site;
    context->absentee = dissenter - 1;
    CLSAN_JOIN;
  }
  return clsan_branch(context, site, taken);
}

// For a branch whose first side is sure to reach the barrier. Unless all take that side, all go on with the other.
CLSAN_INLINE bool clsan_mandatory_vote(clsan_Context* context, uint site, uint barrier_site, bool taken) {
  if (!(context->traits & CLSAN_VOTES)) return taken;
  const uint dissenter = context->diverged ? context->absentee + 1 : clsan_dissenter(context, taken);
  if (dissenter && taken) {
    clsan_blame(context, barrier_site, CLSAN_DIVERGED, (context->diverged ? context->diverged_at : site) + 1,
                context->local_index, dissenter - 1);
  }
  // Or the compiler branches on `taken` alone, and PoCL sends all the way of the first before any is blamed.
  return clsan_hide(taken && !dissenter);
}

CLSAN_INLINE void clsan_reconverge(clsan_Context* context, uint scope) {
  if (context->diverged == scope) context->diverged = 0;
}

// Adds 1 to the counter in these bits, unless it is full, and clears those down to `lowest`.
CLSAN_INLINE ulong clsan_count_on(ulong now, uint lowest, uint from, uint to) {
  if (~now << (64 - to) >> (64 - to + from) == 0) return now;
  return (now + (1UL << from)) & ~((1UL << from) - (1UL << lowest));
}

// lean_cells.cl has those of a lean twin.
#if !CLSAN_LEAN
CLSAN_INLINE void clsan_begin_epoch(clsan_Context* context, uint fences) {
  const uint in_local = clsan_epoch_shift(context->shape, true), in_global = clsan_epoch_shift(context->shape, false);
  context->now_local = clsan_count_on(context->now_local, in_local, in_local + CLSAN_PHASE_BITS, 64);
  context->now_global = clsan_count_on(context->now_global, in_global, in_global + CLSAN_PHASE_BITS, 64);
  if (fences & CLK_LOCAL_MEM_FENCE) context->fenced_local = context->now_local & ~0UL << (in_local + CLSAN_PHASE_BITS);
  if (fences & CLK_GLOBAL_MEM_FENCE)
    context->fenced_global = context->now_global & ~0UL << (in_global + CLSAN_PHASE_BITS);
}

CLSAN_INLINE bool clsan_is_out_of_epochs(const clsan_Context* context) {
  return ~context->fenced_local >> (clsan_epoch_shift(context->shape, true) + CLSAN_PHASE_BITS) == 0 ||
         ~context->fenced_global >> (clsan_epoch_shift(context->shape, false) + CLSAN_PHASE_BITS) == 0;
}
#endif

#if CLSAN_COMPACT
CLSAN_LOOPS void clsan_begin_epoch_by_call(private clsan_Common* common, uint fences) {
  clsan_Context context = clsan_context_from(common);
  context.common = common;
  clsan_begin_epoch(&context, fences);
  clsan_share_epochs(&context);
}

CLSAN_INLINE void clsan_compact_begin_epoch(clsan_Context* context, uint fences) {
  clsan_begin_epoch_by_call(context->common, fences);
  context->now_local = context->common->now_local;
  context->now_global = context->common->now_global;
  context->fenced_local = context->common->fenced_local;
  context->fenced_global = context->common->fenced_global;
}
#define clsan_begin_epoch clsan_compact_begin_epoch
#endif

// Whether to go on to a call that the whole group must make.
CLSAN_INLINE bool clsan_is_converged(clsan_Context* context, uint site) {
  context->barrier_hash =
      ((context->barrier_hash >> 14) * 40503 + site + 1) << 14 | ((context->barrier_hash + 1) & 0x3FFF);
  context->last_barrier = site;
  if (!context->diverged) return true;
  clsan_blame(context, site, CLSAN_DIVERGED, context->diverged_at + 1, context->local_index, context->absentee);
  return false;
}

// The same for a barrier.
CLSAN_INLINE bool clsan_arrive(clsan_Context* context, uint site, uint fences) {
  clsan_begin_epoch(context, fences);
  return clsan_is_converged(context, site);
}

CLSAN_INLINE bool clsan_arrive_in_sub_group(clsan_Context* context, uint fences) {
  const uint in_local = clsan_epoch_shift(context->shape, true), in_global = clsan_epoch_shift(context->shape, false);
  if (fences & CLK_LOCAL_MEM_FENCE)
    context->now_local = clsan_count_on(context->now_local, in_local, in_local, in_local + CLSAN_SUB_GROUP_PHASE_BITS);
  if (fences & CLK_GLOBAL_MEM_FENCE)
    context->now_global =
        clsan_count_on(context->now_global, in_global, in_global, in_global + CLSAN_SUB_GROUP_PHASE_BITS);
  clsan_share_epochs(context);
  return true;
}

// Whether to copy. The first work-item to make the group's nth copy leaves a hash of its arguments for the others.
CLSAN_INLINE bool clsan_begin_copy(clsan_Context* context, uint site, ulong to, ulong from, ulong count, ulong stride,
                                   bool is_new) {
  if (!clsan_is_converged(context, site)) return false;
  context->unawaited += is_new || context->unawaited == 0;
  context->last_copy = site;
  if (!clsan_finds_divergence(context)) return true;
  const ulong mix = 0x9E3779B97F4A7C15UL, number = ++context->copies & 0xFFFFF;
  const ulong mine =
      number << 44 | ((((to * mix + from) * mix + count) * mix + stride) * mix >> 34) << 14 | context->local_index;
  volatile local ulong* const slot = context->cells + CLSAN_COPIES + number % 8;
  ulong seen = *slot;
  if (seen >> 44 < number) seen = clsan_swap_in_group(context, slot, seen, mine);
  if (seen >> 44 == number && (seen ^ mine) >> 14 != 0)
    clsan_blame(context, site, CLSAN_COPY_DIFFERS, 0, context->local_index, seen & 0x3FFF);
  return true;
}

// The copy's cells were filled in by the whole group, so the wait has to be a barrier on every driver.
CLSAN_INLINE bool clsan_await_copies(clsan_Context* context, uint site, uint events) {
  context->unawaited -= events < context->unawaited ? events : context->unawaited;
  if (!clsan_arrive(context, site, CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)) return false;
  CLSAN_BEFORE_BARRIER;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  return true;
}

// For a wait on a variable to which the function never assigns a copy's event.
CLSAN_INLINE void clsan_await_no_copy(const clsan_Context* context, uint site, uint events) {
  if (events && clsan_finds_divergence(context))
    clsan_blame(context, site, CLSAN_NO_SUCH_COPY, 0, context->local_index, context->local_index);
}

// Divergence that no vote could catch shows in the barriers that each work-item has passed.
CLSAN_INLINE void clsan_leave(const clsan_Context* context) {
  if (!(context->traits & CLSAN_SHARES)) return;
  if (context->local_index == 0 && clsan_is_out_of_epochs(context))
    clsan_blame(context, context->last_barrier, CLSAN_OUT_OF_EPOCHS, 0, 0, 0);
#if CLSAN_FOR_GPU && !CLSAN_LEAN
  // The margin is for launches that go on longer.
  const ulong barriers = context->now_local >> (clsan_epoch_shift(context->shape, true) + CLSAN_PHASE_BITS);
  if (context->local_index == 0 && barriers > (CLSAN_LEAN_EPOCH >> CLSAN_LEAN_EPOCH_SHIFT) / 2)
    clsan_blame(context, context->last_barrier, CLSAN_MANY_EPOCHS, 0, 0, 0);
#endif
  if (!clsan_finds_divergence(context)) return;
  if (context->unawaited | context->pending) {
    const uint copy = CLSAN_FOLLOWS_EVENTS ? clsan_pending_copy(context, true, 0) : 0;
    clsan_blame(context, copy ? copy - 1 : context->last_copy, CLSAN_COPY_UNAWAITED, 0, context->local_index,
                context->local_index);
  }
  if (!(context->traits & CLSAN_COMPARES_BARRIER_HASHES)) return;
  const ulong mine = (ulong)context->barrier_hash << 32 | context->last_barrier << 16 | 0x8000 | context->local_index;
  const ulong first = clsan_swap_in_group(context, context->cells + CLSAN_FIRST_BARRIER_HASH, 0UL, mine);
  if (first == 0 || (first ^ mine) >> 32 == 0) return;
  const bool went_further = (mine >> 32 & 0x3FFF) >= (first >> 32 & 0x3FFF);
  const ulong further = went_further ? mine : first, other = went_further ? first : mine;
  clsan_blame(context, further >> 16 & 0xFFFF, CLSAN_DIVERGED, 0, further & 0x3FFF, other & 0x3FFF);
}
