# Defines ArrayFire::af, ArrayFire::afcpu, ArrayFire::afopencl and ArrayFire::afcuda as Belay's
# libraries. All four exist on every machine, since drivers are loaded at run time.
get_filename_component(_belay_toolkit "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(ArrayFire_INCLUDE_DIRS "${_belay_toolkit}/include")

macro(_belay_import_arrayfire component name)
  if(NOT TARGET ArrayFire::${name})
    add_library(ArrayFire::${name} SHARED IMPORTED)
    set_target_properties(ArrayFire::${name} PROPERTIES
      IMPORTED_LOCATION "${_belay_toolkit}/lib64/lib${name}.so.3"
      IMPORTED_SONAME lib${name}.so.3
      INTERFACE_INCLUDE_DIRECTORIES "${ArrayFire_INCLUDE_DIRS}")
  endif()
  set(ArrayFire_${component}_FOUND TRUE)
  set(ArrayFire_${component}_LIBRARIES ArrayFire::${name})
endmacro()

_belay_import_arrayfire(Unified af)
_belay_import_arrayfire(CPU afcpu)
_belay_import_arrayfire(OpenCL afopencl)
_belay_import_arrayfire(CUDA afcuda)
set(ArrayFire_LIBRARIES ArrayFire::af)
unset(_belay_toolkit)

foreach(_belay_component IN LISTS ArrayFire_FIND_COMPONENTS)
  if(ArrayFire_FIND_REQUIRED_${_belay_component} AND NOT ArrayFire_${_belay_component}_FOUND)
    set(ArrayFire_FOUND FALSE)
    set(ArrayFire_NOT_FOUND_MESSAGE
        "Belay has no ${_belay_component} back end, only Unified, CPU, OpenCL and CUDA")
  endif()
endforeach()
