clsan_module(twins USES clsan_bounds clsan_programs)
