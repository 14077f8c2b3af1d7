target_sources(belay PRIVATE backend.c diagnostics.c runtime.c)
