clsan_module(api USES clsan_programs)
