# A library, so that the fuzzer can link it too.
add_library(belay_explain OBJECT)
belay_sources_below(belay_explain)
target_include_directories(belay_explain PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(belay_explain PUBLIC belay_tools PkgConfig::jansson PkgConfig::zlib)
