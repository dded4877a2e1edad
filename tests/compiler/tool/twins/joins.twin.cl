kernel void rounds (global int * out , int n, global ulong* clsan_log, global uint* clsan_flag, ulong clsan_launch, ulong4 clsan_extent_0) {
  clsan_Bounds clsan_bounds_0 = clsan_argument((ulong)(out), clsan_extent_0, 0);
  clsan_Context clsan_context = {clsan_log, clsan_flag, clsan_launch, CLSAN_NULL, 0, 0, 0};
  clsan_Context* const clsan = &clsan_context;
  CLSAN_SEEM_TO_DIVERGE;
#if CLSAN_RESOLVES
  CLSAN_BEGIN_LOOK_UPS;
  CLSAN_TABLE clsan_Bounds clsan_known[1];
  clsan_known[0] = clsan_bounds_0;
  clsan->known = clsan_known;
  clsan->known_global = 1;
  clsan->known_all = 1;
#endif
  uint clsan_target_of_0 = 0;
  for ( int k = 0 ; k < n ; k ++ ) {
    __extension__ ({
      barrier ( CLK_GLOBAL_MEM_FENCE );
      CLSAN_JOIN;
    }) ;
    if ( k == 3 ) {
      ;
      clsan_target_of_0 = 1;
      goto clsan_end_of_0;
    }
    __extension__ ({
      __auto_type clsan_at1 = &(out [ k ]);
      __typeof__(CLSAN_VALUE((*clsan_at1))) clsan_value2 = 0;
      if (clsan_check(clsan, 0, 3, clsan_bounds_0, (ulong)(clsan_at1) + 0, 4, 1)) clsan_value2 = (*clsan_at1)++;
      clsan_value2;
    }) ;
    clsan_end_of_0: CLSAN_JOIN;
    if (clsan_target_of_0 == 1) {
      clsan_target_of_0 = 0;
      continue;
    }
  }
}
