// Built-in functions of vendors' extensions that Clang's opencl-c.h lacks. Only clsan's own reading sees these
// declarations; a twin calls the driver's functions. Declaring an overload twice does no harm.

#define CLSAN_UP_TO_8(F, T) F(T, ) F(T, 2) F(T, 4) F(T, 8)
#define CLSAN_UP_TO_16(F, T) CLSAN_UP_TO_8(F, T) F(T, 16)
#define CLSAN_EACH_WIDTH(F, T) CLSAN_UP_TO_16(F, T) F(T, 3)

#define CLSAN_SHUFFLES(T, N)                                  \
  T##N __ovld intel_sub_group_shuffle(T##N, uint);            \
  T##N __ovld intel_sub_group_shuffle_xor(T##N, uint);        \
  T##N __ovld intel_sub_group_shuffle_down(T##N, T##N, uint); \
  T##N __ovld intel_sub_group_shuffle_up(T##N, T##N, uint);
#define CLSAN_BROADCAST(T, N) T##N __ovld intel_sub_group_broadcast(T##N, uint);
#define CLSAN_COLLECTIVES(T, OPERATION)                   \
  T __ovld intel_sub_group_reduce_##OPERATION(T);         \
  T __ovld intel_sub_group_scan_exclusive_##OPERATION(T); \
  T __ovld intel_sub_group_scan_inclusive_##OPERATION(T);

// The names of block functions end in a tag for the type, and then the width. Here each type is called by its tag.
#define CLSAN_TYPE_(N) uint##N
#define CLSAN_TYPE__uc(N) uchar##N
#define CLSAN_TYPE__us(N) ushort##N
#define CLSAN_TYPE__ui(N) uint##N
#define CLSAN_TYPE__ul(N) ulong##N
#define CLSAN_BLOCKS_IN(SPACE, TAG, N)                                                              \
  CLSAN_TYPE_##TAG(N) __ovld intel_sub_group_block_read##TAG##N(const SPACE CLSAN_TYPE_##TAG()*); \
  void __ovld intel_sub_group_block_write##TAG##N(SPACE CLSAN_TYPE_##TAG()*, CLSAN_TYPE_##TAG(N));
#define CLSAN_IMAGE_BLOCKS(READABLE, WRITABLE, TAG, N)                                     \
  CLSAN_TYPE_##TAG(N) __ovld intel_sub_group_block_read##TAG##N(READABLE image2d_t, int2); \
  void __ovld intel_sub_group_block_write##TAG##N(WRITABLE image2d_t, int2, CLSAN_TYPE_##TAG(N));
#define CLSAN_MEDIA_BLOCKS_IN(READABLE, WRITABLE, TAG, N)                                                  \
  CLSAN_TYPE_##TAG(N) __ovld intel_sub_group_media_block_read##TAG##N(int2, int, int, READABLE image2d_t); \
  void __ovld intel_sub_group_media_block_write##TAG##N(int2, int, int, CLSAN_TYPE_##TAG(N), WRITABLE image2d_t);
#if __OPENCL_C_VERSION__ >= 200
#define CLSAN_EACH_ACCESS(F, TAG, N) F(read_only, write_only, TAG, N) F(read_write, read_write, TAG, N)
#else
#define CLSAN_EACH_ACCESS(F, TAG, N) F(read_only, write_only, TAG, N)
#endif
#define CLSAN_BLOCKS(TAG, N) CLSAN_BLOCKS_IN(global, TAG, N) CLSAN_EACH_ACCESS(CLSAN_IMAGE_BLOCKS, TAG, N)
#define CLSAN_LOCAL_BLOCKS(TAG, N) CLSAN_BLOCKS_IN(local, TAG, N)
#define CLSAN_MEDIA_BLOCKS(TAG, N) CLSAN_EACH_ACCESS(CLSAN_MEDIA_BLOCKS_IN, TAG, N)
#define CLSAN_PREFETCH(TAG, N) void __ovld intel_sub_group_block_prefetch##TAG##N(const global CLSAN_TYPE_##TAG()*);
#define CLSAN_EACH_TAG(F) \
  CLSAN_UP_TO_16(F, _uc) CLSAN_UP_TO_16(F, _us) CLSAN_UP_TO_8(F, _ui) CLSAN_UP_TO_8(F, _ul)

#ifdef cl_intel_subgroups
CLSAN_UP_TO_8(CLSAN_BLOCKS, _ui)
#endif

#ifdef cl_intel_subgroups_short
CLSAN_UP_TO_16(CLSAN_BLOCKS, _us)
#endif

#ifdef cl_intel_subgroups_char
CLSAN_EACH_WIDTH(CLSAN_SHUFFLES, char)
CLSAN_EACH_WIDTH(CLSAN_SHUFFLES, uchar)
CLSAN_EACH_WIDTH(CLSAN_BROADCAST, char)
CLSAN_EACH_WIDTH(CLSAN_BROADCAST, uchar)
CLSAN_COLLECTIVES(char, add)
CLSAN_COLLECTIVES(char, min)
CLSAN_COLLECTIVES(char, max)
CLSAN_COLLECTIVES(uchar, add)
CLSAN_COLLECTIVES(uchar, min)
CLSAN_COLLECTIVES(uchar, max)
CLSAN_UP_TO_16(CLSAN_BLOCKS, _uc)
#endif

#ifdef cl_intel_subgroups_long
CLSAN_EACH_WIDTH(CLSAN_SHUFFLES, long)
CLSAN_EACH_WIDTH(CLSAN_SHUFFLES, ulong)
CLSAN_UP_TO_16(CLSAN_BLOCKS, _ul)
#endif

#ifdef cl_intel_subgroup_local_block_io
CLSAN_UP_TO_8(CLSAN_LOCAL_BLOCKS, )
CLSAN_EACH_TAG(CLSAN_LOCAL_BLOCKS)
#endif

#ifdef cl_intel_subgroup_buffer_prefetch
CLSAN_EACH_TAG(CLSAN_PREFETCH)
#endif

#ifdef cl_intel_media_block_io
CLSAN_EACH_TAG(CLSAN_MEDIA_BLOCKS)
#endif

#ifdef cl_intel_split_work_group_barrier
void __ovld intel_work_group_barrier_arrive(cl_mem_fence_flags);
void __ovld intel_work_group_barrier_wait(cl_mem_fence_flags);
#if __OPENCL_C_VERSION__ >= 200
void __ovld intel_work_group_barrier_arrive(cl_mem_fence_flags, memory_scope);
void __ovld intel_work_group_barrier_wait(cl_mem_fence_flags, memory_scope);
#endif
#endif

// Intel's CPU runtime has the shorter name.
#if defined(cl_intel_bfloat16_conversions) || defined(cl_intel_bfloat16)
#define CLSAN_BFLOAT16(T, N)                                 \
  ushort##N __ovld intel_convert_bfloat16##N##_as_ushort##N(T##N); \
  T##N __ovld intel_convert_as_bfloat16##N##_float##N(ushort##N);
CLSAN_EACH_WIDTH(CLSAN_BFLOAT16, float)
#endif

// The first matrix comes in ints for sub-groups of 8, and in shorts for those of 16.
#ifdef cl_intel_subgroup_matrix_multiply_accumulate
#define CLSAN_INTEGER_MADS(T, N)                                              \
  int##N __ovld intel_sub_group_i8_i8_matrix_mad_k32(T##N, int8, int##N);     \
  int##N __ovld intel_sub_group_i8_u8_matrix_mad_k32(T##N, uint8, int##N);    \
  int##N __ovld intel_sub_group_u8_i8_matrix_mad_k32(u##T##N, int8, int##N);  \
  int##N __ovld intel_sub_group_u8_u8_matrix_mad_k32(u##T##N, uint8, int##N);
#define CLSAN_FLOAT_MADS(T, N)                                                    \
  float##N __ovld intel_sub_group_bf16_bf16_matrix_mad_k16(T##N, int8, float##N); \
  float##N __ovld intel_sub_group_f16_f16_matrix_mad_k16(T##N, int8, float##N);
CLSAN_UP_TO_8(CLSAN_INTEGER_MADS, int)
CLSAN_UP_TO_8(CLSAN_INTEGER_MADS, short)
CLSAN_UP_TO_8(CLSAN_FLOAT_MADS, int)
CLSAN_UP_TO_8(CLSAN_FLOAT_MADS, short)
#endif

#ifdef cl_arm_core_id
uint __ovld arm_get_core_id(void);
#endif

#ifdef cl_amd_popcnt
#define CLSAN_POPCNT(T, N) T##N __ovld popcnt(T##N); u##T##N __ovld popcnt(u##T##N);
CLSAN_EACH_WIDTH(CLSAN_POPCNT, char)
CLSAN_EACH_WIDTH(CLSAN_POPCNT, short)
CLSAN_EACH_WIDTH(CLSAN_POPCNT, int)
CLSAN_EACH_WIDTH(CLSAN_POPCNT, long)
#endif
