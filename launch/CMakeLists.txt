clsan_module(launch USES clsan_bounds clsan_redzones clsan_twins)
