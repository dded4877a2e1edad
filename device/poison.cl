// The arithmetic of poison. Beside each value that may be unwritten, a deep twin works out a clsan_Poison, which has a
// bit for each slot that is. For `c = a + b` that is `poison_of_c = clsan_merge(poison_of_a, poison_of_b)`.
//
// There are no branches here, since PoCL's compiler is slow and fragile with them. Most arguments are constants.

CLSAN_INLINE clsan_Poison clsan_poison(ulong origin, uint slots) {
  const clsan_Poison poison = {origin, slots};
  return poison;
}

#define CLSAN_CLEAN clsan_poison(0, 0)

CLSAN_INLINE uint clsan_only_if(bool condition, uint bits) { return bits & -(uint)condition; }
CLSAN_INLINE ulong clsan_either(bool is_first, ulong first, ulong second) {
  return (first & -(ulong)is_first) | (second & ~-(ulong)is_first);
}

// A temporary is cleared as it is read, so that code which is skipped next time leaves no poison in it.
CLSAN_INLINE clsan_Poison clsan_take(clsan_Poison* temporary) {
  const clsan_Poison poison = *temporary;
  *temporary = CLSAN_CLEAN;
  return poison;
}

CLSAN_INLINE clsan_Poison clsan_merge(clsan_Poison a, clsan_Poison b) {
  return clsan_poison(clsan_either(CLSAN_SLOTS_OF(a) != 0, CLSAN_ORIGIN_OF(a), CLSAN_ORIGIN_OF(b)),
                      CLSAN_SLOTS_OF(a) | CLSAN_SLOTS_OF(b));
}

// Takes the `slots` that count from `from`, and has them count from `to`.
CLSAN_INLINE clsan_Poison clsan_move(clsan_Poison a, uint from, uint slots, uint to) {
  return clsan_poison(CLSAN_ORIGIN_OF(a), (CLSAN_SLOTS_OF(a) >> from & slots) << to);
}

// Each 4 bits of the pattern name the lane that one of the `lanes` comes from.
CLSAN_INLINE uint clsan_gather_4(uint slots, uint pattern) {
  return (slots >> (pattern & 15) & 1) | (slots >> (pattern >> 4 & 15) & 1) << 1 |
         (slots >> (pattern >> 8 & 15) & 1) << 2 | (slots >> (pattern >> 12 & 15) & 1) << 3;
}
CLSAN_INLINE clsan_Poison clsan_gather(clsan_Poison a, ulong pattern, uint lanes) {
  const uint slots = CLSAN_SLOTS_OF(a);
  const uint low = clsan_gather_4(slots, pattern) | clsan_gather_4(slots, pattern >> 16) << 4;
  const uint high = clsan_gather_4(slots, pattern >> 32) | clsan_gather_4(slots, pattern >> 48) << 4;
  return clsan_poison(CLSAN_ORIGIN_OF(a), (low | high << 8) & lanes);
}

// For a value whose `slots` each depend on all of another, and for one that is unwritten only if `all` of the other is.
CLSAN_INLINE clsan_Poison clsan_if_any(clsan_Poison a, uint slots) {
  return clsan_poison(CLSAN_ORIGIN_OF(a), clsan_only_if(CLSAN_SLOTS_OF(a) != 0, slots));
}
CLSAN_INLINE clsan_Poison clsan_if_all(clsan_Poison a, uint all, uint slots) {
  return clsan_poison(CLSAN_ORIGIN_OF(a), clsan_only_if(CLSAN_SLOTS_OF(a) == all, slots));
}

CLSAN_INLINE clsan_Poison clsan_select(clsan_Poison a, clsan_Poison b, uint takes_b) {
  return clsan_merge(clsan_move(a, 0, ~takes_b, 0), clsan_move(b, 0, takes_b, 0));
}

// For an operator such as `&`, where a written zero decides the value alone. In some lanes each operand lets the other
// one count.
CLSAN_INLINE clsan_Poison clsan_product(clsan_Poison a, uint a_lets, clsan_Poison b, uint b_lets) {
  return clsan_merge(clsan_move(a, 0, b_lets | CLSAN_SLOTS_OF(b), 0), clsan_move(b, 0, a_lets, 0));
}

// Single bits are not followed. Once written bits are mixed into a value, any part of it therefore counts as written.
CLSAN_INLINE clsan_Poison clsan_mixed(clsan_Poison a) {
  return clsan_poison(CLSAN_ORIGIN_OF(a) | CLSAN_MIXED, CLSAN_SLOTS_OF(a));
}
CLSAN_INLINE clsan_Poison clsan_some_bits(clsan_Poison a) {
  return clsan_poison(CLSAN_ORIGIN_OF(a), clsan_only_if(!(CLSAN_ORIGIN_OF(a) & CLSAN_MIXED), CLSAN_SLOTS_OF(a)));
}

// A private variable has one clsan_Poison for each 32 of its slots. The origin there is 0 while the unwritten slots
// have never been assigned, and then the read itself is the `origin`.
CLSAN_INLINE clsan_Poison clsan_recall(const clsan_Poison* words, uint count, ulong first, uint slots, ulong origin) {
  const bool is_inside = first / CLSAN_SLOTS < count;
  const clsan_Poison word = words[clsan_only_if(is_inside & (count > 1), first / CLSAN_SLOTS)];
  return clsan_poison(clsan_either(CLSAN_ORIGIN_OF(word) != 0, CLSAN_ORIGIN_OF(word), origin),
                      clsan_only_if(is_inside, CLSAN_SLOTS_OF(word) >> first % CLSAN_SLOTS & slots));
}

CLSAN_INLINE void clsan_assign(clsan_Poison* words, uint count, ulong first, uint slots, clsan_Poison value) {
  const bool is_inside = first / CLSAN_SLOTS < count;
  clsan_Poison* const word = words + clsan_only_if(is_inside & (count > 1), first / CLSAN_SLOTS);
  const uint assigned = clsan_only_if(is_inside, slots << first % CLSAN_SLOTS);
  const uint unwritten = CLSAN_SLOTS_OF(value) << first % CLSAN_SLOTS & assigned;
  *word = clsan_poison(clsan_either(unwritten != 0, CLSAN_ORIGIN_OF(value), CLSAN_ORIGIN_OF(*word)),
                       (CLSAN_SLOTS_OF(*word) & ~assigned) | unwritten);
}

CLSAN_INLINE clsan_Loan clsan_lend(clsan_Poison* words, uint count, uint object, ulong slot, ulong byte) {
  const clsan_Loan loan = {words, count, object, slot, byte};
  return loan;
}
