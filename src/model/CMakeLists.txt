belay_sources_below(belay)
target_link_libraries(belay PRIVATE PkgConfig::zlib)
