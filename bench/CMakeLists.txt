# Built for the machine at hand, as it measures that machine's limits.
add_library(bench_native MODULE native.c)
target_compile_options(bench_native PRIVATE -march=native)
target_link_libraries(bench_native PRIVATE ascendcl nnopbase)
set_target_properties(bench_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
