belay_sources_below(belay_cli)

# `belay` acts as the vendor's compiler when it is called by that name.
belay_toolkit_link(bin/bisheng belay)
foreach(name ccec_compiler bisheng_compiler)
  belay_toolkit_link(compiler/${name}/bin/bisheng ../../../bin/bisheng)
endforeach()

file(GLOB language CONFIGURE_DEPENDS cmake/*)
belay_toolkit_files(lib/cmake/ASC ${language})

# The vendor spreads the kernel runtime over these libraries. Each is a linker script here, so a
# program that links one depends only on libbelay.so, and one that looks for it at run time does not
# find an empty library.
belay_linker_scripts(ascendalog ascendc_runtime c_sec exe_graph graph_base platform profapi register
                     rt2_registry runtime tiling_api)
