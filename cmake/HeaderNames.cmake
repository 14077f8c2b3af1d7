# Other names under which programs include Belay's headers.

# belay_forwarding_header(NAME HEADER...) generates a header that includes the others. They are
# named from its own folder, so that no search path can put another project's in their place.
function(belay_forwarding_header name)
  cmake_path(GET name PARENT_PATH folder)
  set(text "")
  foreach(header IN LISTS ARGN)
    file(RELATIVE_PATH relative /${folder} /${header})
    string(APPEND text "#include \"${relative}\"\n")
  endforeach()
  file(CONFIGURE OUTPUT ${BELAY_TOOLKIT_BUILD}/include/${name} CONTENT "${text}")
endfunction()

belay_forwarding_header(acl/acl_base_rt.h acl/acl_base.h)
belay_forwarding_header(acl/acl_base_mdl.h acl/acl_base.h)
belay_forwarding_header(acl/acl_rt_api.h acl/acl_rt.h)
belay_forwarding_header(platform/platform_ascendc.h tiling/platform/platform_ascendc.h)
belay_forwarding_header(platform/platform_infos_def.h tiling/platform/platform_ascendc.h)
belay_forwarding_header(graph/utils/type_utils.h graph/types.h)
set(runtime exe_graph/runtime)
belay_forwarding_header(${runtime}/storage_shape.h ${runtime}/shape.h)
belay_forwarding_header(${runtime}/continuous_vector.h ${runtime}/runtime_attrs.h)
belay_forwarding_header(${runtime}/infer_datatype_context.h ${runtime}/infer_shape_context.h)
belay_forwarding_header(${runtime}/tiling_data.h ${runtime}/tiling_context.h)
belay_forwarding_header(${runtime}/tiling_parse_context.h ${runtime}/tiling_context.h)

# torch_npu's wheel carries the vendor's headers, whose licence forbids their use here, and its own
# headers include them by these paths. Each has a stand-in, which is an error if Belay lacks it.
set(wheel_headers
  acl/acl acl/acl_base acl/acl_base_mdl acl/acl_base_rt acl/acl_dump acl/acl_mdl acl/acl_op
  acl/acl_op_compiler acl/acl_platform acl/acl_prof acl/acl_rt acl/acl_rt_allocator acl/acl_rt_api
  acl/acl_rt_memory_soma acl/acl_tdt acl/acl_tdt_queue acl/super_kernel acl/ops/acl_cblas
  acl/error_codes/ge_error_codes acl/error_codes/rt_error_codes aml/aml_fwk_detect ge/ge_api
  ge/ge_api_error_codes ge/ge_api_types ge/ge_error_codes ge/ge_ir_build graph/ascend_string
  graph/attr_value graph/c_types graph/ge_error_codes graph/gnode graph/graph
  graph/inference_context graph/operator graph/operator_factory graph/operator_reg
  graph/resource_context graph/tensor graph/types op_proto/all_ops op_proto/array_ops
  op_proto/data_flow_ops op_proto/experiment_ops op_proto/index_ops op_proto/split_combination_ops
  hccl/hccl hccl/hccl_types hccl/lcal_api)
foreach(header IN LISTS wheel_headers)
  set(name third_party/acl/inc/${header}.h)
  if(header MATCHES "^hccl/")
    set(name third_party/hccl/inc/${header}.h)
  endif()
  if(EXISTS ${BELAY_TOOLKIT_BUILD}/include/${header}.h)
    belay_forwarding_header(${name} ${header}.h belay/torch_npu_types.h)
  elseif(header STREQUAL "graph/operator")
    belay_forwarding_header(${name} belay/torch_npu_types.h)
  else()
    file(CONFIGURE OUTPUT ${BELAY_TOOLKIT_BUILD}/include/${name}
         CONTENT "#error \"Belay has no ${header}.h\"\n")
  endif()
endforeach()

# The compiler drivers search this folder before any that the user names.
foreach(folder acl hccl third_party)
  belay_toolkit_link(compiler/first/${folder} ../../include/${folder})
endforeach()
