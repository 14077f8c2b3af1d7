if(NOT CMAKE_CXX_COMPILER)
  message(STATUS "No C++ compiler: libatb, which vLLM needs, is left out")
  return()
endif()

belay_library(atb interface.cpp kinds.c operation.c)
target_link_libraries(atb PRIVATE ascendcl opapi belay)
