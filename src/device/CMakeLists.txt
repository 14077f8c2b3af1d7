target_sources(belay PRIVATE
  allocation.c callback.c context.c device.c event.c graph.c lock.c memory.c queue.c range_map.c
  region.c resource.c runner.c settle.c soc.c stream.c teardown.c transfer.c virtual_memory.c
  wait.c)
