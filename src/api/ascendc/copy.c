// The memory transfer engines.
#include <string.h>

#include "api/ascendc/kernel.h"
#include "device/lock.h"

void belay_ac_set_atomic(int32_t operation, int32_t type) {
  bl_ac_core *self = bl_ac_current("SetAtomicAdd");
  self->atomic = operation;
  self->atomic_type = type;
}

void bl_ac_store(bl_ac_core *self, belay_ac_place target, const char *bytes, size_t size,
                 belay_ac_operation atomic, belay_ac_type type) {
  // Kernels on different streams may combine into the same memory.
  static pthread_mutex_t combining = PTHREAD_MUTEX_INITIALIZER;
  if (atomic == BELAY_AC_COPY || target.space != BELAY_AC_GM) {
    memmove(bl_ac_reach(self, target, size, BL_AC_WRITE), bytes, size);
    return;
  }
  char *out = bl_ac_reach(self, target, size, BL_AC_COMBINE);
  const bl_ac_input inputs[] = {{out, false}, {bytes, false}};
  bl_lock(&combining);
  bl_ac_compute(atomic, type, out, inputs, BL_COUNT(inputs), (int64_t)size * 8 / bl_ac_bits(type));
  bl_unlock(&combining);
}

static belay_ac_pipe pipe_of(const belay_ac_transfer *transfer) {
  const int32_t from = transfer->source.space, to = transfer->target.space;
  if (from == BELAY_AC_GM) return BELAY_AC_PIPE_MTE2;
  if (from == BELAY_AC_L0C) return BELAY_AC_PIPE_FIX;
  if (to == BELAY_AC_GM || to == BELAY_AC_L1) return BELAY_AC_PIPE_MTE3;
  return from == BELAY_AC_L1 ? BELAY_AC_PIPE_MTE1 : BELAY_AC_PIPE_V;
}

static void pad(bl_ac_core *self, const belay_ac_transfer *transfer, belay_ac_place at,
                int32_t size) {
  char *out = bl_ac_reach(self, at, size, BL_AC_WRITE);
  for (int32_t i = 0; transfer->padding && i < size; i += transfer->element_size) {
    memcpy(out + i, transfer->padding, transfer->element_size);
  }
}

void belay_ac_copy(const char *name, const belay_ac_transfer *transfer) {
  belay_ac_place from = transfer->source, to = transfer->target;
  bl_ac_core *self = bl_ac_begin(name, pipe_of(transfer), from.space ? from.space : to.space);
  if (!self) return;
  bl_ac_require_aligned(self, from);
  bl_ac_require_aligned(self, to);
  const int64_t bytes = transfer->bytes;
  for (int64_t row = 0; row < transfer->rows; row++) {
    const char *in = bl_ac_reach(self, from, bytes, BL_AC_READ);
    bl_ac_store(self, bl_ac_after(to, transfer->left), in, bytes, self->atomic, self->atomic_type);
    if (transfer->left) pad(self, transfer, to, transfer->left);
    if (transfer->right)
      pad(self, transfer, bl_ac_after(to, transfer->left + bytes), transfer->right);
    from.address += transfer->source_pitch;
    to.address += transfer->target_pitch;
  }
}
