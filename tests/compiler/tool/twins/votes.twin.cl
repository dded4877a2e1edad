kernel void votes (int n, global ulong* clsan_log, global uint* clsan_flag, ulong clsan_launch, global ulong* clsan_pool, local ulong* clsan_cells, ulong2 clsan_layout) {
  clsan_Context clsan_context = {clsan_log, clsan_flag, clsan_launch, CLSAN_NULL, 0, 0, 0};
  clsan_Context* const clsan = &clsan_context;
  CLSAN_SEEM_TO_DIVERGE;
  clsan_enter(clsan, clsan_pool, clsan_cells, clsan_layout, CLSAN_TRAITS_OF_votes);
#if CLSAN_RESOLVES
  CLSAN_BEGIN_LOOK_UPS;
#endif
  uint clsan_target_of_0 = 0;
  int i = get_global_id ( 0 ) ;
  if ( clsan_mandatory_vote(clsan, 1, 2, !!(i < n)) ) __extension__ ({
    if (!clsan_arrive(clsan, 0, (CLK_LOCAL_MEM_FENCE))) goto clsan_exit;
    if (1) barrier((CLK_LOCAL_MEM_FENCE));
    (void)0;
  }) ;
  {
    if ( clsan_vote(clsan, 4, 2, !!(i < 2 * n)) ) {
      if ( n > 1 ) __extension__ ({
        if (clsan_arrive(clsan, 3, (CLK_LOCAL_MEM_FENCE))) barrier((CLK_LOCAL_MEM_FENCE));
        (void)0;
      }) ;
    }
    clsan->diverged = 0;
  }
  if ( i > n ) {
    ;
    clsan_target_of_0 = 1;
    goto clsan_end_of_0;
  }
  clsan_end_of_0: ;
  if (!clsan_mandatory_vote(clsan, 5, 6, !!(!(clsan_target_of_0 == 1)))) {
    clsan_target_of_0 = 0;
    goto clsan_exit;
  }
  __extension__ ({
    if (!clsan_arrive(clsan, 7, (CLK_LOCAL_MEM_FENCE))) goto clsan_exit;
    if (1) barrier((CLK_LOCAL_MEM_FENCE));
    (void)0;
  }) ;
  clsan_exit: clsan_leave(clsan);
  CLSAN_JOIN;
}
