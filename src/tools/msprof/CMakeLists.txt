# torch_npu runs the `msprof` on the PATH, and first makes sure that the script lies just here.
set(folder tools/profiler/profiler_tool/analysis/msprof)
configure_file(msprof.py ${BELAY_TOOLKIT_BUILD}/${folder}/msprof.py COPYONLY)
install(PROGRAMS msprof.py DESTINATION ${BELAY_TOOLKIT}/${folder})
belay_toolkit_link(bin/msprof ../${folder}/msprof.py)
