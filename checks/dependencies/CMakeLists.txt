clsan_module(dependencies USES clsan_bounds)
