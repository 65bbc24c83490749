# The markup, style and scripts of pictures and pages become part of the program.
file(GLOB web_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/export/web/*)
set(web_source ${PROJECT_BINARY_DIR}/generated/web_files.c)

add_custom_command(
    OUTPUT ${web_source}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/src/export/web -DOUTPUT=${web_source}
            -P ${PROJECT_SOURCE_DIR}/cmake/scripts/embed_web_files.cmake
    DEPENDS ${web_files} ${PROJECT_SOURCE_DIR}/cmake/scripts/embed_web_files.cmake
    COMMENT "Embedding the page's files"
    VERBATIM)
target_sources(sear_core PRIVATE ${web_source})
