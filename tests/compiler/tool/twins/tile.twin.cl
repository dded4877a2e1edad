kernel void shift (global int * out, global ulong* clsan_log, global uint* clsan_flag, ulong clsan_launch, global ulong* clsan_pool, local ulong* clsan_cells, ulong2 clsan_layout, ulong4 clsan_extent_0, ulong2 clsan_place_0, global uint* clsan_bitmap_0) {
  clsan_Bounds clsan_bounds_0 = clsan_argument((ulong)(out), clsan_extent_0, 0);
  clsan_bounds_0 = clsan_shadowed(clsan_bounds_0, clsan_place_0, clsan_bitmap_0);
  clsan_Context clsan_context = {clsan_log, clsan_flag, clsan_launch, CLSAN_NULL, 0, 0, 0};
  clsan_Context* const clsan = &clsan_context;
  CLSAN_SEEM_TO_DIVERGE;
  clsan_enter(clsan, clsan_pool, clsan_cells, clsan_layout, CLSAN_TRAITS_OF_shift);
#if CLSAN_RESOLVES
  CLSAN_BEGIN_LOOK_UPS;
  CLSAN_TABLE clsan_Bounds clsan_known[2];
  clsan_known[0] = clsan_bounds_0;
  clsan_known[1] = clsan_bounds(~0UL, 0, 0);
  clsan->known = clsan_known;
  clsan->known_global = 1;
  clsan->known_all = 2;
#endif
  clsan_Poison clsan_poison5 = {};
  clsan_Poison clsan_poison7[1] = {};
  local int tile [ 65 ] ;
#if CLSAN_RESOLVES
  clsan_known[clsan->known_all - 1] = clsan_local_variable(clsan, clsan_bounds((ulong)(&tile), 260, 4096), 0);
#endif
  int i = clsan_local_id(clsan, 0) ;
  __extension__ ({
    __auto_type clsan_operand3 = ((void)0, (i));
    __auto_type clsan_at2 = &(tile [ i ]);
    __typeof__(CLSAN_VALUE((*clsan_at2))) clsan_value1 = 0;
    clsan_value1 = clsan_operand3;
    if (clsan_track(clsan, 0, CLSAN_SETS | CLSAN_PLAIN_WRITE | CLSAN_ALIGNED_IN_GROUP, clsan_local_variable(clsan, clsan_bounds((ulong)(&tile), 260, 4096), 0), (ulong)(clsan_at2) + 0, 4, 18446744073709551615UL, CLSAN_HASH_OF(private, clsan_value1, 4), 0)) (*clsan_at2) = clsan_value1;
    clsan_value1;
  }) ;
  __extension__ ({
    if (!clsan_arrive(clsan, 1, (CLK_LOCAL_MEM_FENCE))) goto clsan_exit;
    if (1) barrier((CLK_LOCAL_MEM_FENCE));
    (void)0;
  }) ;
  clsan_poison7[0] = clsan_poison(0, 0U);
  int next = __extension__ ({
    __auto_type clsan_at4 = &(tile [ i + 1 ]);
    __typeof__(CLSAN_VALUE((*clsan_at4))) clsan_value6 = 0;
    if ((clsan_track(clsan, 2, 0 | CLSAN_ALIGNED_IN_GROUP, clsan_local_variable(clsan, clsan_bounds((ulong)(&tile), 260, 4096), 0), (ulong)(clsan_at4) + 0, 4, 18446744073709551615UL, 0, 0), clsan_poison5 = clsan_loaded(clsan, 2, clsan_local_variable(clsan, clsan_bounds((ulong)(&tile), 260, 4096), 0), (ulong)(clsan_at4) + 0, 1UL, 1U, 4), true)) clsan_value6 = (*clsan_at4);
    clsan_value6;
  }) ;
  clsan_poison7[0] = clsan_take(&clsan_poison5);
  if ( i < 63 ) __extension__ ({
    __auto_type clsan_operand10 = ((void)0, (next));
    __auto_type clsan_at9 = &(out [ i ]);
    __typeof__(CLSAN_VALUE((*clsan_at9))) clsan_value8 = 0;
    clsan_value8 = clsan_operand10;
    if ((clsan_check(clsan, 3, 2, clsan_bounds_0, (ulong)(clsan_at9) + 0, 4, 1) && (clsan_track(clsan, 3, CLSAN_SETS | CLSAN_PLAIN_WRITE | CLSAN_ALIGNED_IN_BUFFER, clsan_bounds_0, (ulong)(clsan_at9) + 0, 4, 18446744073709551615UL, CLSAN_HASH_OF(private, clsan_value8, 4), clsan_is_outside(clsan_bounds_0, (ulong)(clsan_at9) + 0, 4)), clsan_use(clsan, 15, 1U, clsan_poison7[0]), true))) (*clsan_at9) = clsan_value8;
    clsan_value8;
  }) ;
  clsan_exit: clsan_leave(clsan);
  CLSAN_JOIN;
}
