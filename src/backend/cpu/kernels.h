// The inner loops, as one table for each instruction set. kernels/ holds their one source.
// Kernels work on the calling thread, in blocks that the drivers beside this file choose.
#ifndef BELAY_BACKEND_CPU_KERNELS_H
#define BELAY_BACKEND_CPU_KERNELS_H

#include "engine/step.h"

// The widest vector in bytes, and so the most elements that any kernel takes at once.
enum { BL_WIDEST_VECTOR = 64 };

typedef struct {
  const char *data;
  bool uniform;  // every element is the same, and `data` holds one vector of it
} bl_values;

// `count` is a multiple of the table's granule, or else the memory is padded to one.
typedef void bl_map_kernel(char *out, const bl_values *inputs, int64_t count);

typedef void bl_convert_kernel(char *out, const char *in, int64_t count);

// Combines a dense block of values into one running total for each row, or for each column.
typedef struct {
  const char *values;
  int64_t rows, columns;
  char *totals;        // padded to a whole vector
  int64_t first;       // to locate: the position of the block's first column or row
  int64_t *positions;  // to locate: one for each total
  char *sums;          // to scan: as many as there are values
} bl_fold;
typedef void bl_fold_kernel(const bl_fold *fold);

typedef struct {
  bl_fold_kernel *reduce[BL_REPLACE];  // by combiner
  bl_fold_kernel *locate[BL_REPLACE];  // for BL_MAXIMUM and BL_MINIMUM
  bl_fold_kernel *scan;
} bl_fold_kernels;

typedef int64_t bl_unaligned_index __attribute__((aligned(1)));

// One row of a gather or scatter. Strides count elements. Indices out of range are skipped.
typedef struct {
  char *indexed, *plain;
  int64_t indexed_stride, plain_stride;
  const bl_unaligned_index *indices;
  int64_t count;
  bl_indexed_axis axis;
} bl_index_row;
typedef void bl_index_kernel(const bl_index_row *row);

// A block of memory. Strides count bytes.
typedef struct {
  char *data;
  int64_t row_stride, column_stride;
} bl_block;
typedef void bl_block_kernel(bl_block to, bl_block from, int64_t rows, int64_t columns);

typedef void bl_softmax_kernel(char *out, const char *in, int64_t rows, int64_t columns);

// The kernels for one arithmetic type. An entry is NULL where it has no meaning for that type.
typedef struct {
  bl_map_kernel *map[BL_EXPRESSION_COUNT];
  bl_convert_kernel *convert_to[BL_DTYPE_COUNT];  // only float32 goes to the 16-bit floats
  bl_convert_kernel *from_f16, *from_bf16;
  bl_fold_kernels rows, columns;
  bl_index_kernel *gather, *scatter, *scatter_add;
  bl_block_kernel *copy_block;  // in the unsigned types, for any type of that size
  bl_softmax_kernel *softmax, *log_softmax;
} bl_typed_kernels;

typedef struct {
  int granule;  // elements
  const bl_typed_kernels *typed[BL_DTYPE_COUNT];

  // Copies past the caches. The thread calls `finish_streaming` before others read the result.
  void (*stream)(char *out, const char *in, int64_t size);
  void (*finish_streaming)(void);
} bl_kernels;

// The table that bl_cpu_compute chose.
static inline const bl_kernels *bl_cpu_kernels(void) {
  extern const bl_kernels *bl_cpu_chosen_kernels;
  return bl_cpu_chosen_kernels;
}

#endif
