// In a link that cannot have the device, `belay cc` sends target regions here. So the link fails,
// with this name as its message, only if the program has a region.
void bl_explanation(void) __asm__(
    "belay_refuses_target_regions_with_static_libgomp_or_gc_sections");

void bl_refused_region(void) __asm__("__wrap_GOMP_target_ext");
void bl_refused_region(void) { bl_explanation(); }
