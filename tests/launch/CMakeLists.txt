clsan_test(launch_test SOURCES plan_test.cpp USES clsan_launch)
