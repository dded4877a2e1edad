clsan_room(launch
  SOURCES device_scanner.cpp host_scanner.cpp mailbox.cpp stand_ins.cpp targets.cpp watch.cpp watches.cpp
  USES clsan_shadow)
clsan_embed(clsan_launch scan.cl)
