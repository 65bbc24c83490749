# The event and metric tables in data/ become part of the program, as text that is parsed on demand.
sear_link(jansson libjansson-dev)

file(GLOB_RECURSE pmu_data CONFIGURE_DEPENDS
     ${PROJECT_SOURCE_DIR}/data/pmu/*.json ${PROJECT_SOURCE_DIR}/data/pmu/*.csv)
set(pmu_data_source ${PROJECT_BINARY_DIR}/generated/pmu_data.c)

add_custom_command(
    OUTPUT ${pmu_data_source}
    COMMAND ${CMAKE_COMMAND} -DDATA=${PROJECT_SOURCE_DIR}/data/pmu -DOUTPUT=${pmu_data_source}
            -P ${PROJECT_SOURCE_DIR}/cmake/scripts/embed_pmu_data.cmake
    DEPENDS ${pmu_data} ${PROJECT_SOURCE_DIR}/cmake/scripts/embed_pmu_data.cmake
    COMMENT "Embedding the PMU tables"
    VERBATIM)
target_sources(sear_core PRIVATE ${pmu_data_source})
