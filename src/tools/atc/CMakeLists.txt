# `atc` is a generator in Python, on the onnx package.
file(GLOB modules CONFIGURE_DEPENDS belay_atc/*.py)
belay_toolkit_files(tools/belay_atc ${modules})

configure_file(atc.sh ${BELAY_TOOLKIT_BUILD}/tools/belay_atc/atc COPYONLY)
install(PROGRAMS atc.sh DESTINATION ${BELAY_TOOLKIT}/tools/belay_atc RENAME atc)
belay_toolkit_link(bin/atc ../tools/belay_atc/atc)
belay_toolkit_link(atc/bin/atc ../../tools/belay_atc/atc)
