clsan_module(programs USES clsan_shadow)
clsan_batch(clsan_programs)
