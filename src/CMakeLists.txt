# libbelay holds all state. The libraries with vendor names are thin layers over it.
belay_library(belay)
target_link_libraries(belay PRIVATE Threads::Threads m)

add_subdirectory(base)
add_subdirectory(device)
add_subdirectory(engine)
add_subdirectory(backend/cpu)
add_subdirectory(ops)
add_subdirectory(runtime)
add_subdirectory(api/acl)
add_subdirectory(api/aclnn)
add_subdirectory(api/arrayfire)
add_subdirectory(cli)
