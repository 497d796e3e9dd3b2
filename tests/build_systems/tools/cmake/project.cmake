# A stand-in for ESP-IDF on the host: only what its manual says of components.
enable_language(C)
file(WRITE ${CMAKE_BINARY_DIR}/start.c "void app_main(void);\nint main(void) { app_main(); }\n")
add_executable(app ${CMAKE_BINARY_DIR}/start.c)

function(idf_component_register)
  cmake_parse_arguments(component "" "" "SRCS;INCLUDE_DIRS" ${ARGN})
  target_sources(app PRIVATE ${component_SRCS})
  target_include_directories(app PRIVATE ${component_INCLUDE_DIRS})
endfunction()

add_subdirectory(${EXTRA_COMPONENT_DIRS} component)
add_subdirectory(main)
