clsan_module(redzones USES clsan_bounds)
