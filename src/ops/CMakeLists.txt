# One file a family, found as the operator tables are.
file(GLOB families CONFIGURE_DEPENDS *.c)
target_sources(belay PRIVATE ${families})
