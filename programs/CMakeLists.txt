clsan_module(programs USES clsan_shadow)
