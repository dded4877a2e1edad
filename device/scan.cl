// Scans and repairs the red zones of up to sixteen blocks, one for each work-group.
// abi/canary.h describes the zones, and abi/scan.h the slot that gets the result.
// Unrolled, its loops would only double the time of its build, for which a launch waits.

uint4 difference_at(global const uchar* block, uint seed, ulong position) {
  const uint4 words = (uint4)((uint)(position / 4)) + (uint4)(0, 1, 2, 3);
  return *(global const uint4*)(block + position) ^ CLSAN_CANARY_WORD((uint4)(seed) + words * CLSAN_CANARY_STEP);
}

// Fills in the words of one zone of a slot.
void repair(global uchar* block, uint seed, ulong from, ulong to, uint* zone) {
#pragma unroll 1
  for (ulong position = from; position < to; position++) {
    const uchar found = block[position], canary = clsan_canary_byte(seed, position);
    const uint offset = (uint)(position - from);
    if (found != canary) {
      if (zone[CLSAN_ZONE_CHANGED]++ == 0) zone[CLSAN_ZONE_FIRST] = offset;
      zone[CLSAN_ZONE_LAST] = offset;
      block[position] = canary;
    }
    const uint sampled = offset - zone[CLSAN_ZONE_FIRST];
    if (zone[CLSAN_ZONE_CHANGED] != 0 && sampled < CLSAN_SAMPLE_BYTES)
      zone[CLSAN_ZONE_SAMPLE + sampled / 4] |= (uint)found << (sampled % 4 * 8);
  }
}

#define EACH_BLOCK(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(a) X(b) X(c) X(d) X(e) X(f)
#define AS_PARAMETER(n) , global uchar* block##n
#define TAKE_IF_MINE(n) \
  if (group == 0x##n) block = block##n, size = sizes.s##n, width = widths.s##n, seed = seeds.s##n;

kernel void clsan_scan(global uint* slots, uint first_slot, uint ticket, ulong16 sizes, uint16 widths,
                       uint16 seeds EACH_BLOCK(AS_PARAMETER)) {
  const uint group = get_group_id(0), lane = get_local_id(0), lanes = get_local_size(0);
  global uchar* block = block0;
  ulong size = 0;
  uint width = 0, seed = 0;
  EACH_BLOCK(TAKE_IF_MINE)
  const ulong end = width + size, aligned_end = clsan_round_to_grain(end);

  local uint is_corrupted;
  if (lane == 0) is_corrupted = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  uint4 difference = 0;
#pragma unroll 1
  for (uint position = lane * CLSAN_ZONE_GRAIN; position < width; position += lanes * CLSAN_ZONE_GRAIN) {
    difference |= difference_at(block, seed, position) | difference_at(block, seed, aligned_end + position);
  }
#pragma unroll 1
  for (ulong position = end + lane; position < aligned_end; position += lanes) {
    difference.x |= block[position] ^ clsan_canary_byte(seed, position);
  }
  if ((difference.x | difference.y | difference.z | difference.w) != 0) is_corrupted = 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (lane != 0) return;

  global uint* slot = slots + CLSAN_SLOT_WORDS * (first_slot + group);
  if (!is_corrupted) {
    slot[CLSAN_SLOT_TICKET] = ticket;
    return;
  }
  uint zones[2 * CLSAN_ZONE_WORDS];
#pragma unroll 1
  for (int i = 0; i < 2 * CLSAN_ZONE_WORDS; i++) zones[i] = 0;
  repair(block, seed, 0, width, zones);
  repair(block, seed, end, aligned_end + width, zones + CLSAN_ZONE_WORDS);
  uint checksum = ticket;
#pragma unroll 1
  for (int i = 0; i < 2 * CLSAN_ZONE_WORDS; i++) {
    slot[CLSAN_SLOT_ZONES + i] = zones[i];
    checksum = clsan_add_to_checksum(checksum, zones[i]);
  }
  slot[CLSAN_SLOT_CHECKSUM] = checksum;
  slot[CLSAN_SLOT_TICKET] = ticket + 1;
}
