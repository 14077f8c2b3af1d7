target_sources(belay PRIVATE runtime.c ${PROJECT_SOURCE_DIR}/src/backend/cpu/memory.c)
