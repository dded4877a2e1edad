clsan_module(redzones USES clsan_bounds)
clsan_embed(clsan_redzones scan.cl)
