clsan_module(config USES clsan_support)
