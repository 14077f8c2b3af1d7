target_sources(belay PRIVATE activation.c arguments.c copy.c elementwise.c reduce.c select.c)
