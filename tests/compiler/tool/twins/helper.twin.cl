static float first (global const float * row, clsan_Context* clsan, clsan_Bounds clsan_bounds_0) {
  return __extension__ ({
    __auto_type clsan_at1 = &(* row);
    __typeof__(CLSAN_VALUE((*clsan_at1))) clsan_value2 = 0;
    if (clsan_check(clsan, 0, 1, clsan_bounds_0, (ulong)(clsan_at1) + 0, 4, 1)) clsan_value2 = (*clsan_at1);
    clsan_value2;
  }) ;
}
kernel void rows (global float * out , global const float * in , int width, global ulong* clsan_log, global uint* clsan_flag, ulong clsan_launch, ulong4 clsan_extent_0, ulong4 clsan_extent_1) {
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
  clsan_Bounds clsan_bounds1 = CLSAN_NULL;
  float sums [ 4 ] ;
  global const float * row = __extension__ ({
    __auto_type clsan_pointer2 = ((void)0, (in + get_global_id ( 0 ) * width));
    clsan_bounds1 = clsan_bounds_1;
    clsan_pointer2;
  }) ;
  for ( int k = 0 ; k < 4 ; k ++ ) sums [ k ] = first ( row + k , clsan, clsan_bounds1) ;
  __extension__ ({
    __auto_type clsan_operand8 = ((void)0, (__extension__ ({
      __auto_type clsan_at4 = &(sums [ width ]);
      __typeof__(CLSAN_VALUE((*clsan_at4))) clsan_value5 = 0;
      if (clsan_check(clsan, 1, 1, clsan_bounds((ulong)(&sums), 16, 4096), (ulong)(clsan_at4) + 0, 4, 1)) clsan_value5 = (*clsan_at4);
      clsan_value5;
    })));
    __auto_type clsan_at7 = &(* out);
    __typeof__(CLSAN_VALUE((*clsan_at7))) clsan_value6 = 0;
    clsan_value6 = clsan_operand8;
    if (clsan_check(clsan, 2, 2, clsan_bounds_0, (ulong)(clsan_at7) + 0, 4, 1)) (*clsan_at7) = clsan_value6;
    clsan_value6;
  }) ;
}
