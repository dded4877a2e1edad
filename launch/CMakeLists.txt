clsan_module(launch USES clsan_bounds clsan_redzones clsan_twins)
clsan_embed(clsan_launch mark.cl)
