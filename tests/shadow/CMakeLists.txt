clsan_test(shadow_test SOURCES command_test.cpp lock_order_test.cpp objects_test.cpp pooled_block_test.cpp state_test.cpp
  USES clsan_shadow Threads::Threads)
