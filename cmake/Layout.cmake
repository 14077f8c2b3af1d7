# Where files go. The build folder has the layout of an install, so it can be used in place.
set(BELAY_TOOLKIT lib/belay/ascend-toolkit/latest)
set(BELAY_TOOLKIT_BUILD ${PROJECT_BINARY_DIR}/${BELAY_TOOLKIT})

# Copies include/ at configure time; the operator headers are generated beside these.
file(GLOB_RECURSE public_headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${PROJECT_SOURCE_DIR}/include/*.h)
foreach(header IN LISTS public_headers)
  configure_file(${header} ${BELAY_TOOLKIT_BUILD}/${header} COPYONLY)
endforeach()
install(DIRECTORY ${BELAY_TOOLKIT_BUILD}/include DESTINATION ${BELAY_TOOLKIT})

# belay_library(NAME SOURCE...) adds libNAME.so to the toolkit's lib64.
function(belay_library name)
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  add_library(${name} SHARED ${ARGN})
  target_include_directories(${name}
    PRIVATE ${PROJECT_SOURCE_DIR}/src
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
           $<BUILD_INTERFACE:${BELAY_TOOLKIT_BUILD}/include>
           $<INSTALL_INTERFACE:${BELAY_TOOLKIT}/include>)
  # nodelete: worker threads and fork handlers outlive a dlclose.
  target_link_options(${name} PRIVATE
    LINKER:--version-script=${exports},-Bsymbolic-functions,-z,nodelete)
  set_target_properties(${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${BELAY_TOOLKIT_BUILD}/lib64
    BUILD_WITH_INSTALL_RPATH ON
    INSTALL_RPATH "$ORIGIN"
    LINK_DEPENDS ${exports})
  install(TARGETS ${name} EXPORT BelayTargets LIBRARY DESTINATION ${BELAY_TOOLKIT}/lib64)
endfunction()
