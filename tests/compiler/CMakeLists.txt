add_subdirectory(client)
add_subdirectory(protocol)
add_subdirectory(spirv)
add_subdirectory(tool)
