target_sources(belay PRIVATE backend.c runtime.c)
