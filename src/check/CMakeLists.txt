target_sources(belay PRIVATE
  activity_log.c blocks.c bounds.c checks.c clock.c faults.c guard.c handles.c ordering.c
  pinned_pages.c trace.c trace_summary.c unwritten.c uses.c kernel_global.c kernel_local.c)
