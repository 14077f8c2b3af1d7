# The Python tests build it with `belay cc`. This puts it under the linter and each compiler.
add_executable(models_program program.c)
target_link_libraries(models_program PRIVATE ascendcl)
