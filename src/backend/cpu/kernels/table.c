// Compiled once for each instruction set: its table, and the kernels that ignore types.
#include <string.h>

#include "backend/cpu/kernels.h"
#include "backend/cpu/kernels/isa.h"

#if defined(__x86_64__)
// Only whole cache lines gain by streaming.
static void stream(char *out, const char *in, int64_t size) {
  const int64_t head = BL_MIN(size, (int64_t)(-(uintptr_t)out % BL_CACHE_LINE));
  if (head > 0) memcpy(out, in, head);
  int64_t done = head;
  for (; done + BL_CACHE_LINE <= size; done += BL_CACHE_LINE) {
    for (int part = 0; part < BL_CACHE_LINE; part += VECTOR_BYTES) {
      x86_integers vector;
      memcpy(&vector, in + done + part, sizeof vector);
      PASTE(X86(stream_, si), X86_BITS, , )((x86_integers *)(out + done + part), vector);
    }
  }
  if (done < size) memcpy(out + done, in + done, size - done);
}

static void finish_streaming(void) { _mm_sfence(); }
#else
// Arm cores notice a run of whole-line stores by themselves.
static void stream(char *out, const char *in, int64_t size) { memcpy(out, in, size); }
static void finish_streaming(void) {}
#endif

#define TYPED(type) FOR_ISA(bl_kernels_##type)
extern const bl_typed_kernels TYPED(u8), TYPED(i8), TYPED(u16), TYPED(i16), TYPED(u32), TYPED(i32),
    TYPED(u64), TYPED(i64), TYPED(f32), TYPED(f64);

const bl_kernels FOR_ISA(bl_kernels) = {
    .granule = VECTOR_BYTES,
    .typed =
        {
            [BL_U8] = &TYPED(u8),
            [BL_I8] = &TYPED(i8),
            [BL_U16] = &TYPED(u16),
            [BL_I16] = &TYPED(i16),
            [BL_U32] = &TYPED(u32),
            [BL_I32] = &TYPED(i32),
            [BL_U64] = &TYPED(u64),
            [BL_I64] = &TYPED(i64),
            [BL_F32] = &TYPED(f32),
            [BL_F64] = &TYPED(f64),
        },
    .stream = stream,
    .finish_streaming = finish_streaming,
};
