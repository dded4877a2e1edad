kernel void copy (global float * out , global const float * in , int n, global ulong* clsan_log, global uint* clsan_flag, ulong clsan_launch, ulong4 clsan_extent_0, ulong4 clsan_extent_1) {
  clsan_Bounds clsan_bounds_0 = clsan_argument((ulong)(out), clsan_extent_0, 0);
  clsan_Bounds clsan_bounds_1 = clsan_argument((ulong)(in), clsan_extent_1, 1);
  clsan_Context clsan_context = {clsan_log, clsan_flag, clsan_launch, CLSAN_NULL, 0, 0, 0};
  clsan_Context* const clsan = &clsan_context;
  CLSAN_SEEM_TO_DIVERGE;
#if CLSAN_RESOLVES
  CLSAN_BEGIN_LOOK_UPS;
  CLSAN_TABLE clsan_Bounds clsan_known[2];
  clsan_known[0] = clsan_bounds_0;
  clsan_known[1] = clsan_bounds_1;
  clsan->known = clsan_known;
  clsan->known_global = 2;
  clsan->known_all = 2;
#endif
  int i = get_global_id ( 0 ) ;
  if ( i < n ) __extension__ ({
    __auto_type clsan_operand5 = ((void)0, (__extension__ ({
      __auto_type clsan_at1 = &(in [ i + 1 ]);
      __typeof__(CLSAN_VALUE((*clsan_at1))) clsan_value2 = 0;
      if (clsan_check(clsan, 0, 1, clsan_bounds_1, (ulong)(clsan_at1) + 0, 4, 1)) clsan_value2 = (*clsan_at1);
      clsan_value2;
    })));
    __auto_type clsan_at4 = &(out [ i ]);
    __typeof__(CLSAN_VALUE((*clsan_at4))) clsan_value3 = 0;
    clsan_value3 = clsan_operand5;
    if (clsan_check(clsan, 1, 2, clsan_bounds_0, (ulong)(clsan_at4) + 0, 4, 1)) (*clsan_at4) = clsan_value3;
    clsan_value3;
  }) ;
}
