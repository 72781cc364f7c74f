# The library that `cuwidth watch` has the driver load. It finds CUPTI and the driver at run time, so it needs no toolkit.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(cuwidth_watch MODULE ${sources})
target_link_libraries(cuwidth_watch PRIVATE cuwidth_core)
# CUPTI and exit() hold pointers into it, so it must never be unloaded.
target_link_options(cuwidth_watch PRIVATE LINKER:--as-needed,--gc-sections,-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(cuwidth_watch PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/runtime)
install(TARGETS cuwidth_watch LIBRARY DESTINATION lib/cuwidth)
