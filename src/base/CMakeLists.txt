target_sources(belay PRIVATE handle.c pool.c status.c)
