kernel void row_sums (global float * sums , global const float * matrix , global const int * rows , int width, global ulong* clsan_log, global uint* clsan_flag, ulong clsan_launch, ulong4 clsan_extent_0, ulong4 clsan_extent_1, ulong4 clsan_extent_2) {
  clsan_Bounds clsan_bounds_0 = clsan_argument((ulong)(sums), clsan_extent_0, 0);
  clsan_Bounds clsan_bounds_1 = clsan_argument((ulong)(matrix), clsan_extent_1, 1);
  clsan_Bounds clsan_bounds_2 = clsan_argument((ulong)(rows), clsan_extent_2, 2);
  clsan_Context clsan_context = {clsan_log, clsan_flag, clsan_launch, CLSAN_NULL, 0, 0, 0};
  clsan_Context* const clsan = &clsan_context;
  CLSAN_SEEM_TO_DIVERGE;
#if CLSAN_RESOLVES
  CLSAN_BEGIN_LOOK_UPS;
  CLSAN_TABLE clsan_Bounds clsan_known[3];
  clsan_known[0] = clsan_bounds_0;
  clsan_known[1] = clsan_bounds_1;
  clsan_known[2] = clsan_bounds_2;
  clsan->known = clsan_known;
  clsan->known_global = 3;
  clsan->known_all = 3;
#endif
  const int i = get_global_id ( 0 ) , row = __extension__ ({
    __auto_type clsan_at1 = &(rows [ i ]);
    __typeof__(CLSAN_VALUE((*clsan_at1))) clsan_value2 = 0;
    if (CLSAN_OR_ZEROS(clsan_lean_check_element(clsan, 5, clsan_bounds_2, (ulong)(clsan_at1) + 0, 4, 1, 0, clsan_has_int(clsan_count_of(clsan_bounds_2, 4, 4), clsan_at1 - rows)), clsan_at1, 0)) clsan_value2 = (*clsan_at1);
    clsan_value2;
  }) ;
  float sum = 0 ;
  {
    const ulong clsan_first = (ulong)(int)(0), clsan_span = clsan_span_of(clsan_first, (ulong)(int)(width), 1);
    if (clsan_has_span(clsan_span) && clsan_stays_small(((ulong)(int)(row * width) + clsan_first), (0 + 1UL), clsan_span) & clsan_stays_inside(clsan_bounds_1, (((ulong)(matrix) + (((ulong)(int)(row * width) + clsan_first) * 4UL)) + 0UL), ((0 + ((0 + 1UL) * 4UL)) + 0), clsan_span, 1, 4, 1)) {
      enum {
        clsan_is_hoisted = 1
      }
      ;
      for ( int k = 0 ; k < width ; k ++ ) sum += __extension__ ({
        __auto_type clsan_at3 = &(matrix [ row * width + k ]);
        __typeof__(CLSAN_VALUE((*clsan_at3))) clsan_value4 = 0;
        if (CLSAN_OR_ZEROS((clsan_is_hoisted || clsan_lean_check_element(clsan, 8, clsan_bounds_1, (ulong)(clsan_at3) + 0, 4, 1, 0, clsan_has_int(clsan_count_of(clsan_bounds_1, 4, 4), clsan_at3 - matrix))), clsan_at3, 0)) clsan_value4 = (*clsan_at3);
        clsan_value4;
      }) ;
    }
    else {
      enum {
        clsan_is_hoisted = 0
      }
      ;
      for ( int k = 0 ; k < width ; k ++ ) sum += __extension__ ({
        __auto_type clsan_at3 = &(matrix [ row * width + k ]);
        __typeof__(CLSAN_VALUE((*clsan_at3))) clsan_value4 = 0;
        if (CLSAN_OR_ZEROS((clsan_is_hoisted || clsan_lean_check_element(clsan, 8, clsan_bounds_1, (ulong)(clsan_at3) + 0, 4, 1, 0, clsan_has_int(clsan_count_of(clsan_bounds_1, 4, 4), clsan_at3 - matrix))), clsan_at3, 0)) clsan_value4 = (*clsan_at3);
        clsan_value4;
      }) ;
    }
  }
  __extension__ ({
    __auto_type clsan_operand8 = ((void)0, (sum));
    __auto_type clsan_at7 = &(sums [ i ]);
    __typeof__(CLSAN_VALUE((*clsan_at7))) clsan_value6 = 0;
    clsan_value6 = clsan_operand8;
    if (clsan_lean_check_element(clsan, 13, clsan_bounds_0, (ulong)(clsan_at7) + 0, 4, 1, 0, clsan_has_int(clsan_count_of(clsan_bounds_0, 4, 4), clsan_at7 - sums))) (*clsan_at7) = clsan_value6;
    clsan_value6;
  }) ;
  clsan_exit: clsan_record_noted(clsan);
  clsan_record_noted_value(clsan);
}
