foreach(area refusal session)
  belay_test(arrayfire_${area} SOURCES ${area}_test.c LIBRARIES afcpu ascendcl)
endforeach()

# `belay c++` builds these. The target is never built; it gives the linter their compile commands.
enable_language(CXX)
add_library(arrayfire_programs OBJECT EXCLUDE_FROM_ALL hide_zeros.cpp layer.cpp lazy.cpp
  functions/overloads.cpp
  ${PROJECT_SOURCE_DIR}/examples/cfar/main.cpp ${PROJECT_SOURCE_DIR}/bench/arrayfire.cpp)
target_link_libraries(arrayfire_programs PRIVATE af)
