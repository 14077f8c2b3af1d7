target_sources(belay PRIVATE constant.c dtype.c expression.c launch.c overlap.c plan.c primitives.c
                             space.c tensor.c)
