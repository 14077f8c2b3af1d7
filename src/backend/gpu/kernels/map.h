// BL_MAP. Each line is one pack. A thread loads all of its packs before it stores any, both to keep
// memory busy and because the map may be in place.
#include "backend/gpu/kernels/evaluate.h"

typedef char local_memory;

INLINE void run(const gpu_call *call, LOCAL local_memory *shared) {
  const int64_t first = GROUP * (GPU_GROUP * UNROLL) + THREAD, count = ARGUMENT(lines);
  if (first >= count) return;
  input_packs inputs[UNROLL];
  int64_t targets[UNROLL];
  EACH(u, UNROLL) {
    const offsets at = start_of_line(call, LESSER(first + u * GPU_GROUP, count - 1));
    inputs[u] = load_inputs(call, at);
    targets[u] = at.of[OUT];
  }
  EACH(u, UNROLL) {
    pack results;
    EACH(e, WIDTH) results.bits[e] = result_for(call, OUT, evaluate(call, &inputs[u], e));
    if (first + u * GPU_GROUP < count) store_pack(call, OUT, targets[u], &results);
  }
}
