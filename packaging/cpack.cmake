# CPack reads this once for each kind of package. Nothing is stripped: findings and msdebug read the
# libraries' symbols.
if(CPACK_GENERATOR STREQUAL "DEB")
  set(extra_component debian)
else()
  set(extra_component bundled)
endif()
list(APPEND CPACK_INSTALL_CMAKE_PROJECTS "${CPACK_BELAY_BUILD}" Belay ${extra_component} /)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Belay runs programs written for Huawei Ascend NPUs, OpenMP offload and ArrayFire
on a machine with no accelerator. When one is wrong, it gives the file and line.")

# dpkg-shlibdeps finds what is linked. These lists have what is loaded with dlopen, or run.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libdw1 | libdw1t64, libunwind8, libopenblas0-pthread")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "gcc, g++, libc6-dev, libgomp1 (>= 12), libstb0, ocl-icd-libopencl1")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "clang, gfortran, libcuda1, lldb, opencl-icd, python3")
