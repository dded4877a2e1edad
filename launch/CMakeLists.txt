clsan_room(launch
  SOURCES device_scanner.cpp fault_log.cpp host_scanner.cpp mailbox.cpp stand_ins.cpp targets.cpp twin_build.cpp twin_kernel.cpp
    watch.cpp watches.cpp
  USES clsan_shadow)
clsan_embed(clsan_launch scan.cl)
