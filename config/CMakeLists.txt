clsan_room(config
  SOURCES loader_swap.cpp options.cpp paths.cpp session.cpp standard_error.cpp table.cpp text.cpp values.cpp
  USES Threads::Threads)
