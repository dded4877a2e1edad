clsan_room(config SOURCES options.cpp paths.cpp session.cpp table.cpp text.cpp values.cpp)
