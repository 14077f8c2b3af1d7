# `import acl`: AscendCL for Python, on ctypes.
file(GLOB modules CONFIGURE_DEPENDS acl/*.py)
belay_toolkit_files(python/site-packages/acl ${modules})
