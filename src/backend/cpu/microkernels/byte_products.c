// Compiled once for each instruction set: the microkernels of byte_microkernels.h.
#include "backend/cpu/byte_microkernels.h"
#include "backend/cpu/microkernels/isa.h"
#include "base/macros.h"

enum { LANES = VECTOR_BYTES / BL_QUAD };
enum { VECTORS = VECTOR_BYTES == 64 ? 4 : 2, WIDTH = VECTORS * LANES };
enum { STRIP = VECTOR_BYTES == 64 ? 6 : 4 };  // as many rows as the registers hold sums for

static const uint32_t QUAD_BIAS = BL_PANEL_BIAS * 0x01010101U;

typedef uint32_t lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t signed_lanes __attribute__((vector_size(VECTOR_BYTES)));

static void pack_rows(int8_t *restrict out, uint32_t *corrections, const bl_byte_matrix *a) {
  const int64_t depth = a->columns, padded = BL_ROUND_UP(depth, BL_QUAD), step = a->column_stride;
  for (int64_t row = 0; row < a->rows; row++, out += padded) {
    const int8_t *from = a->data + row * a->row_stride;
    memset(out + padded - BL_QUAD, 0, BL_QUAD);
    if (step == 1) memcpy(out, from, depth);
    for (int64_t k = 0; step != 1 && k < depth; k++) out[k] = from[k * step];
    int32_t sum = 0;
    for (int64_t k = 0; k < depth; k++) sum += out[k];
    corrections[row] -= (uint32_t)sum * BL_PANEL_BIAS;
  }
}

ALWAYS_INLINE lanes widened(const int8_t *bytes) {
#if VECTOR_BYTES == 64
  return (lanes)_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)bytes));
#elif VECTOR_BYTES == 32
  return (lanes)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)bytes));
#else
  return (lanes){(uint8_t)bytes[0], (uint8_t)bytes[1], (uint8_t)bytes[2], (uint8_t)bytes[3]};
#endif
}

ALWAYS_INLINE int64_t place_in_panels(int64_t quads, int64_t quad, int64_t column) {
  return (column / WIDTH * quads + quad) * WIDTH + column % WIDTH;
}

// For dense rows: the first `whole` quads of the first `columns`, which fill whole panels. Those
// rows may be too short for the processor to see them as streams, so later ones are fetched.
static void interleave_rows(uint32_t *out, bl_byte_matrix b, int64_t whole, int64_t columns) {
  enum { BYTES_AHEAD = 8192 };
  const int64_t quads = BL_CEIL_DIV(b.rows, BL_QUAD), stride = b.row_stride;
  const int64_t ahead = BL_ROUND_UP(BL_CEIL_DIV(BYTES_AHEAD, b.columns), BL_QUAD) * stride;
  for (int64_t quad = 0; quad < whole; quad++) {
    const int8_t *from = b.data + quad * BL_QUAD * stride;
    lanes *to = (lanes *)(out + quad * WIDTH);
    for (int64_t column = 0; column < columns; column += WIDTH, to += quads * VECTORS) {
#pragma GCC unroll 4
      for (int k = 0; k < BL_QUAD; k++) {
        __builtin_prefetch((const char *)((uintptr_t)from + ahead + k * stride + column), 0, 2);
      }
#pragma GCC unroll 4
      for (int v = 0; v < VECTORS; v++) {
        const int8_t *top = from + column + v * LANES;
        to[v] = (widened(top) | widened(top + stride) << 8 | widened(top + 2 * stride) << 16 |
                 widened(top + 3 * stride) << 24) ^
                QUAD_BIAS;
      }
    }
  }
}

// For dense columns: the first `whole` quads of each, a cache line of them at a time.
static void transpose_quads(uint32_t *out, bl_byte_matrix b, int64_t whole) {
  enum { RUN = BL_CACHE_LINE / BL_QUAD };
  const int64_t quads = BL_CEIL_DIV(b.rows, BL_QUAD);
  for (int64_t left = 0; left < b.columns; left += RUN) {
    for (int64_t first = 0; first < whole; first += RUN) {
      for (int64_t column = left; column < BL_MIN(left + RUN, b.columns); column++) {
        uint32_t *to = out + place_in_panels(quads, 0, column);
        for (int64_t quad = first; quad < BL_MIN(first + RUN, whole); quad++) {
          uint32_t packed = 0;
          memcpy(&packed, b.data + column * b.column_stride + quad * BL_QUAD, sizeof packed);
          to[quad * WIDTH] = packed ^ QUAD_BIAS;
        }
      }
    }
  }
}

static void pack_panels(uint32_t *out, const bl_byte_matrix *b) {
  const int64_t quads = BL_CEIL_DIV(b->rows, BL_QUAD), whole = b->rows / BL_QUAD;
  int64_t done = 0;  // the columns whose whole quads are packed
  if (b->column_stride == 1) {
    done = b->columns / WIDTH * WIDTH;
    interleave_rows(out, *b, whole, done);
  } else if (b->row_stride == 1) {
    done = b->columns;
    transpose_quads(out, *b, whole);
  }
  for (int64_t quad = 0; quad < quads; quad++) {
    const int64_t depth = BL_MIN(BL_QUAD, b->rows - quad * BL_QUAD);
    for (int64_t c = quad < whole ? done : 0; c < BL_ROUND_UP(b->columns, WIDTH); c++) {
      uint32_t packed = 0;
      for (int64_t k = 0; k < depth && c < b->columns; k++) {
        const uint8_t byte = b->data[(quad * BL_QUAD + k) * b->row_stride + c * b->column_stride];
        packed |= (uint32_t)byte << 8 * k;
      }
      out[place_in_panels(quads, quad, c)] = packed ^ QUAD_BIAS;
    }
  }
}

// Adds to each lane the dot product of its unsigned quad of b with its signed quad of a.
ALWAYS_INLINE lanes add_dots(bool has_vnni, lanes sums, lanes b, lanes a) {
  (void)has_vnni;
#if VECTOR_BYTES == 64
  if (has_vnni) {
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(b), "v"(a));
    return sums;
  }
#endif
#if defined(__x86_64__)
  typedef int16_t halves __attribute__((vector_size(VECTOR_BYTES)));
  const halves even = (halves)(a << 8) >> 8, odd = (halves)a >> 8;
  return sums + (lanes)X86(madd_, epi16)((x86_integers)(b & 0x00FF00FF), (x86_integers)even) +
         (lanes)X86(madd_, epi16)((x86_integers)(b >> 8 & 0x00FF00FF), (x86_integers)odd);
#else
#pragma GCC unroll 4
  for (int k = 0; k < BL_QUAD; k++) {
    sums += (b >> 8 * k & 0xFF) * (lanes)((signed_lanes)(a << (24 - 8 * k)) >> 24);
  }
  return sums;
#endif
}

ALWAYS_INLINE void multiply_strip(bool has_vnni, int count, const bl_byte_product *product,
                                  int64_t first_row, int64_t first_column) {
  const int64_t quads = product->quads, stride = product->sums_stride;
  const int8_t *rows = product->rows + first_row * quads * BL_QUAD;
  const lanes *panel = (const lanes *)(product->panels + first_column * quads);
  uint32_t *stored = product->sums + first_row * stride + first_column;
  lanes sums[STRIP][VECTORS];
#pragma GCC unroll 6
  for (int r = 0; r < count; r++) {
#pragma GCC unroll 4
    for (int v = 0; v < VECTORS; v++) sums[r][v] = ((const lanes *)(stored + r * stride))[v];
  }
  for (int64_t quad = 0; quad < quads; quad++, panel += VECTORS) {
#pragma GCC unroll 6
    for (int r = 0; r < count; r++) {
      uint32_t packed = 0;
      memcpy(&packed, rows + (r * quads + quad) * BL_QUAD, sizeof packed);
      const lanes a = (lanes){0} + packed;
#pragma GCC unroll 4
      for (int v = 0; v < VECTORS; v++) sums[r][v] = add_dots(has_vnni, sums[r][v], panel[v], a);
    }
  }
#pragma GCC unroll 6
  for (int r = 0; r < count; r++) {
#pragma GCC unroll 4
    for (int v = 0; v < VECTORS; v++) ((lanes *)(stored + r * stride))[v] = sums[r][v];
  }
}

ALWAYS_INLINE void multiply_with(bool has_vnni, const bl_byte_product *product) {
  for (int64_t column = 0; column < product->columns; column += WIDTH) {
    int64_t row = 0;
    for (; row + STRIP <= product->row_count; row += STRIP) {
      multiply_strip(has_vnni, STRIP, product, row, column);
    }
    for (; row + 2 <= product->row_count; row += 2) {
      multiply_strip(has_vnni, 2, product, row, column);
    }
    if (row < product->row_count) multiply_strip(has_vnni, 1, product, row, column);
  }
}

static void multiply(const bl_byte_product *product) {
#if VECTOR_BYTES == 64
  if (__builtin_cpu_supports("avx512vnni")) {
    multiply_with(true, product);
    return;
  }
#endif
  multiply_with(false, product);
}

const bl_byte_microkernels FOR_ISA(bl_byte_microkernels) = {WIDTH, pack_rows, pack_panels,
                                                            multiply};
