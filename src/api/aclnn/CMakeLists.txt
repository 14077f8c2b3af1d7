belay_library(nnopbase array.c data_type.c descriptor.c executor.c init.c result.c scalar.c tensor.c)
target_link_libraries(nnopbase PRIVATE belay)

include(Operators)
belay_generate_operators(entry_points)

# Depending on libnnopbase also lets dlsym find aclCreateTensor through libopapi.
belay_library(opapi call.c format.c limit.c rules.c trait.c weight_size.c ${entry_points}
  custom/arguments.c custom/launch.c custom/prepare.c custom/variant.c)
target_link_libraries(opapi PUBLIC nnopbase PRIVATE belay)
target_sources(opapi PRIVATE compiled.c)
belay_keep_entry_frames(nnopbase)
belay_keep_entry_frames(opapi)

add_subdirectory(atb)
