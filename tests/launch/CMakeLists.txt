clsan_test(launch_test SOURCES plan_test.cpp scan_pace_test.cpp USES clsan_launch)
