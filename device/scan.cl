// Scans and repairs the red zones of up to four blocks, one for each work-group.
// shadow/canary.cpp holds the host's form of the canary, and mailbox.h the layout of a slot.

#define STEP 0x9E3779B1u
#define SHAPE(state) (((state) & 0x3F3F3F3Fu) | 0x80808080u)

uchar canary_byte(uint seed, ulong position) {
  return (uchar)(SHAPE(seed + (uint)(position / 4) * STEP) >> (uint)(position % 4 * 8));
}

uint4 difference_at(global const uchar* block, uint seed, ulong position) {
  const uint4 words = (uint4)((uint)(position / 4)) + (uint4)(0, 1, 2, 3);
  return *(global const uint4*)(block + position) ^ SHAPE((uint4)(seed) + words * STEP);
}

// Fills seven words: first and last changed byte from the zone's start, their count, and 16 bytes from the first.
void repair(global uchar* block, uint seed, ulong from, ulong to, uint* hit) {
  for (ulong position = from; position < to; position++) {
    const uchar found = block[position], canary = canary_byte(seed, position);
    const uint offset = (uint)(position - from);
    if (found != canary) {
      if (hit[2]++ == 0) hit[0] = offset;
      hit[1] = offset;
      block[position] = canary;
    }
    const uint sampled = offset - hit[0];
    if (hit[2] != 0 && sampled < 16) hit[3 + sampled / 4] |= (uint)found << (sampled % 4 * 8);
  }
}

kernel void clsan_scan(global uint* slots, uint first_slot, uint ticket, ulong4 sizes, uint4 widths, uint4 seeds,
                       global uchar* block0, global uchar* block1, global uchar* block2, global uchar* block3) {
  const uint group = get_group_id(0), lane = get_local_id(0), lanes = get_local_size(0);
#define MINE(a, b, c, d) (group == 0 ? a : group == 1 ? b : group == 2 ? c : d)
#define MY_PART(vector) MINE(vector.x, vector.y, vector.z, vector.w)
  global uchar* block = MINE(block0, block1, block2, block3);
  const uint width = MY_PART(widths), seed = MY_PART(seeds);
  const ulong end = width + MY_PART(sizes), aligned_end = (end + 15) / 16 * 16;

  local uint damaged;
  if (lane == 0) damaged = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  uint4 difference = 0;
  for (uint position = lane * 16; position < width; position += lanes * 16) {
    difference |= difference_at(block, seed, position) | difference_at(block, seed, aligned_end + position);
  }
  for (ulong position = end + lane; position < aligned_end; position += lanes) {
    difference.x |= block[position] ^ canary_byte(seed, position);
  }
  if ((difference.x | difference.y | difference.z | difference.w) != 0) damaged = 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (lane != 0) return;

  global uint* slot = slots + 16 * (first_slot + group);
  if (!damaged) {
    slot[0] = ticket;
    return;
  }
  uint hits[14];
  for (int i = 0; i < 14; i++) hits[i] = 0;
  repair(block, seed, 0, width, hits);
  repair(block, seed, end, aligned_end + width, hits + 7);
  uint checksum = ticket;
  for (int i = 0; i < 14; i++) {
    slot[2 + i] = hits[i];
    checksum = checksum * STEP + hits[i];
  }
  slot[1] = checksum;
  slot[0] = ticket + 1;
}
