clsan_room(checks
  SOURCES
    arguments.cpp
    device_fault.cpp
    launch_config.cpp
    leak.cpp
    map_overflow.cpp
    red_zone.cpp
    status.cpp
    transfer_bounds.cpp
    use_after_release.cpp
    wording.cpp
  USES clsan_launch)
