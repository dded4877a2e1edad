clsan_module(support USES clsan_library_headers Threads::Threads)
