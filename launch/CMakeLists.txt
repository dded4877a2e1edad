clsan_room(launch
  SOURCES
    arena.cpp
    bad_access.cpp
    deep_plan.cpp
    device_scanner.cpp
    driver_build.cpp
    fault_log.cpp
    host_scanner.cpp
    initialised.cpp
    mailbox.cpp
    originals.cpp
    program_twins.cpp
    stand_ins.cpp
    targets.cpp
    twin_build.cpp
    twin_kernel.cpp
    watch.cpp
    watches.cpp
  USES clsan_shadow)
clsan_embed(clsan_launch mark.cl)
clsan_embed(clsan_launch scan.cl)
