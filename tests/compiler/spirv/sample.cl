// Every form of access and of pointer that the rewriter knows.
typedef struct {
  char tag;
  float3 place;
  global int* more;
} Record;

constant short weights[3] = {1, 2, 3};
global int calls;

__attribute__((noinline)) int* choose(int* first, int* second, int which) { return which ? first : second; }

__attribute__((noinline)) int find(const global int* values, int wanted) {
  int at = 0;
  while (values[at] != wanted) at++;
  return at;
}

kernel void accesses(global int* out, const global float4* in, constant half* halves, local int* shared, Record record,
                     global Record* records, read_only image2d_t image, sampler_t sampler, global int* unused, int n) {
  local int tile[8];
  int own[4] = {0};
  const int i = get_global_id(0);
  own[n] = weights[i] + find(out, n);
  *choose(tile, own, n) = record.more[i];
  event_t copied = async_work_group_copy(shared, out, n, 0);
  wait_group_events(1, &copied);
  barrier(CLK_LOCAL_MEM_FENCE);
  records[i] = records[n];
  float whole;
  const float4 sum = in[i] * in[n] + fract(in[0].y, &whole) + vload_half4(i, halves);
  vstore4(convert_int4(sum), n, out);
  for (global int* p = out; p < out + n; p += 2) *p += tile[n] && own[i];
  out[i] = atomic_add(shared + i, 1) + read_imagei(image, sampler, (int2)(i, n)).x + whole;
}

kernel void counts(void) { calls++; }

kernel void counts_twice(void) {
  counts();
  counts();
}
