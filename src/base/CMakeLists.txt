target_sources(belay PRIVATE handle.c host.c pool.c settings.c status.c)
