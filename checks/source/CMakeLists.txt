clsan_module(source USES clsan_bounds clsan_programs)
