// Compiled once for each instruction set: its table, and the microkernels that ignore types.
#include <string.h>

#include "backend/cpu/byte_microkernels.h"
#include "backend/cpu/index_microkernels.h"
#include "backend/cpu/microkernels/isa.h"

// Only whole cache lines gain by streaming.
static void stream(char *out, const char *in, int64_t size) {
  const int64_t head = BL_MIN(size, (int64_t)(-(uintptr_t)out % BL_CACHE_LINE));
  if (head > 0) memcpy(out, in, head);
  int64_t done = head;
  for (; done + BL_CACHE_LINE <= size; done += BL_CACHE_LINE) {
    for (int part = 0; part < BL_CACHE_LINE; part += VECTOR_BYTES) {
      write_vector(out + done + part, in + done + part, VECTOR_BYTES, true);
    }
  }
  if (done < size) memcpy(out + done, in + done, size - done);
}

static void finish_streaming(void) {
#if defined(__x86_64__)
  _mm_sfence();
#endif
}

#define EACH_TYPE(X) X(U8) X(I8) X(U16) X(I16) X(U32) X(I32) X(U64) X(I64) X(F32) X(F64)
#define DECLARE(type)                                                 \
  extern const bl_typed_microkernels FOR_ISA(bl_microkernels_##type); \
  extern const bl_index_microkernels FOR_ISA(bl_index_microkernels_##type);
#define TYPED(type) [BL_##type] = &FOR_ISA(bl_microkernels_##type),
#define INDEXING(type) [BL_##type] = &FOR_ISA(bl_index_microkernels_##type),
EACH_TYPE(DECLARE)
extern const bl_byte_microkernels FOR_ISA(bl_byte_microkernels);

const bl_microkernels FOR_ISA(bl_microkernels) = {
    .granule = VECTOR_BYTES,
    .typed = {EACH_TYPE(TYPED)},
    .indexing = {EACH_TYPE(INDEXING)},
    .bytes = &FOR_ISA(bl_byte_microkernels),
    .stream = stream,
    .finish_streaming = finish_streaming,
};
