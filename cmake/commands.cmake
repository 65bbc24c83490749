# The list of commands is read from the sources, so that adding one edits no shared file.
file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/cmd/*.c)
set(command_list ${PROJECT_BINARY_DIR}/generated/command_list.h)

add_custom_command(
    OUTPUT ${command_list}.stamp
    BYPRODUCTS ${command_list}
    COMMAND ${CMAKE_COMMAND} -DSOURCES=${PROJECT_SOURCE_DIR}/src/cmd -DOUTPUT=${command_list}
            -P ${PROJECT_SOURCE_DIR}/cmake/scripts/list_commands.cmake
    COMMAND ${CMAKE_COMMAND} -E touch ${command_list}.stamp
    DEPENDS ${command_sources} ${PROJECT_SOURCE_DIR}/cmake/scripts/list_commands.cmake
    COMMENT "Listing the commands"
    VERBATIM)
add_custom_target(command_list DEPENDS ${command_list}.stamp)
add_dependencies(sear_core command_list)
target_include_directories(sear_core PRIVATE ${PROJECT_BINARY_DIR}/generated)
