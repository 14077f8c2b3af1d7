belay_library(ascendcl
  callback.c context.c data_type.c device.c entry.c event.c exception.c graph.c init.c log.c
  memory.c op_arguments.c pool.c stream.c system.c transfer.c transfer_rules.c unsupported.c
  virtual_memory.c)
target_sources(ascendcl PRIVATE core_limits.c profiler.c)
target_link_libraries(ascendcl PRIVATE belay PkgConfig::jansson)
belay_keep_entry_frames(ascendcl)

belay_library(acl_op_compiler op_compiler.c)
target_link_libraries(acl_op_compiler PRIVATE ascendcl opapi belay)
belay_keep_entry_frames(acl_op_compiler)

foreach(name acl_tdt_channel ascend_hal ge_runner graph msprofiler)
  belay_library(${name} empty.c)
endforeach()
