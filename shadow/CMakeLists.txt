clsan_module(shadow USES clsan_driver clsan_compiler_client clsan_device)
# Painting and inspecting are worth vectorising, which GCC does from -O3.
set_source_files_properties(canary.cpp PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3> SKIP_PRECOMPILE_HEADERS ON)
