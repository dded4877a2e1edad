clsan_module(host_data USES clsan_bounds)
