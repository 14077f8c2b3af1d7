foreach(area callback chip_rules device event fault graph graph_update lifecycle memory process
             stream transfer virtual_memory)
  belay_test(acl_${area} SOURCES ${area}_test.c fixture.c LIBRARIES ascendcl belay)
endforeach()
add_test(NAME acl_exit_with_work_queued COMMAND acl_process exit)
set_tests_properties(acl_exit_with_work_queued PROPERTIES TIMEOUT 120)

belay_test(acl_framework SOURCES framework_test.c fixture.c LIBRARIES acl_op_compiler ascendcl belay)
belay_test(acl_range_map SOURCES range_map_test.c ${PROJECT_SOURCE_DIR}/src/device/memory/range_map.c)
