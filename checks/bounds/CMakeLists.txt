clsan_module(bounds USES clsan_shadow)
