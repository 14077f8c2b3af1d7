belay_library(ascendcl
  callback.c context.c data_type.c device.c entry.c event.c exception.c graph.c init.c log.c
  memory.c pool.c stream.c transfer.c virtual_memory.c)
target_link_libraries(ascendcl PRIVATE belay PkgConfig::jansson)

belay_library(acl_op_compiler op_compiler.c)
