target_sources(belay PRIVATE compute.c evaluator.c fold.c index.c map.c port.c scratch.c softmax.c sort.c)
target_link_libraries(belay PRIVATE PkgConfig::sleef)
add_subdirectory(kernels)
