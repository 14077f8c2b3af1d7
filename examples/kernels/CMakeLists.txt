# Builds the examples as a project for the vendor's toolkit would, after `eval "$(belay env)"`.
cmake_minimum_required(VERSION 3.16)
project(KernelExamples CXX)

include($ENV{ASCEND_HOME_PATH}/tools/tikcpp/ascendc_kernel_cmake/ascendc.cmake)

ascendc_library(kernels SHARED add.cpp matmul_leakyrelu.cpp)

foreach(example add matmul_leakyrelu)
  add_executable(${example} ${example}_main.cpp)
  target_link_libraries(${example} PRIVATE kernels tiling_api platform)
endforeach()
