// The inner loops, as one table for each instruction set. microkernels/ holds their one source.
// Microkernels work on the calling thread, in blocks that steps/ and matmul/ choose.
#ifndef BELAY_BACKEND_CPU_MICROKERNELS_H
#define BELAY_BACKEND_CPU_MICROKERNELS_H

#include "engine/plan/step.h"

// Bytes that a loop should fetch ahead, for memory to deliver them in time.
enum { BL_FETCH_DISTANCE = 4096 };

// The address may lie beyond any object.
static inline void bl_fetch_ahead(const void *from, int64_t bytes) {
  __builtin_prefetch((const void *)((uintptr_t)from + bytes));
}

struct bl_chain_block;

// The widest vector in bytes, and so the most elements that any microkernel takes at once.
enum { BL_WIDEST_VECTOR = 64 };

typedef struct {
  const char *data;
  bool uniform;  // every element is the same, and `data` holds one vector of it
} bl_values;

// `count` fills whole vectors of the arithmetic type or, for a TEST, of bools. If the microkernel
// `streams`, `out` is aligned to a cache line and is written past the caches.
typedef void bl_map_microkernel(char *out, const bl_values *inputs, int64_t count, bool streams);

// The last two, if there, take operands and give values in those types, but parameters in float32.
typedef struct {
  bl_map_microkernel *own, *f16, *bf16;
} bl_map_microkernels;

typedef void bl_convert_microkernel(char *out, const char *in, int64_t count);

typedef int64_t bl_unaligned_index __attribute__((aligned(1)));

// Combines a block of values into one running total for each row, or for each column.
typedef struct {
  const char *values;
  int64_t rows, columns, stride;  // the stride between rows of values counts elements
  char *totals;                   // padded to a whole vector
  int64_t first;                  // to find positions: that of the block's first column or row
  int64_t *positions;             // one for each total
  char *results;                  // to scan: as many as there are values
  bl_unaligned_index *result_positions;
  bool is_narrow;  // a scan in float64 has values and results of float32
} bl_fold;
typedef void bl_fold_microkernel(const bl_fold *fold);

// By combiner. Those that find positions are only for BL_MAXIMUM and BL_MINIMUM.
typedef struct {
  bl_fold_microkernel *reduce[BL_REPLACE], *scan[BL_REPLACE];
  bl_fold_microkernel *arg_reduce[BL_REPLACE], *arg_scan[BL_REPLACE];
} bl_fold_microkernels;

// A block of memory. Strides count bytes.
typedef struct {
  char *data;
  int64_t row_stride, column_stride;
} bl_block;
typedef void bl_block_microkernel(bl_block to, bl_block from, int64_t rows, int64_t columns);

typedef void bl_softmax_microkernel(char *out, const char *in, int64_t rows, int64_t columns);

typedef struct {
  char *out;  // may be `in`
  const char *in;
  const char *weights, *biases;  // one for each `run` of columns, or NULL
  int64_t run;
  char *means, *scales;  // one for each row
  int64_t rows, columns;
  double epsilon;
  bool centres;
} bl_normalisation;

// sums (+)= scalars x vectors, for up to BL_PANEL_ROWS rows and a panel's width of columns. All
// those rows, and whole vectors, may be read and written in `sums`. Strides count elements.
enum { BL_PANEL_ROWS = 6, BL_NARROW_WIDTH = 8, BL_NARROW_DEPTH = 32 };
typedef struct {
  char *sums;
  const char *scalars, *vectors;
  int64_t sums_stride, row_stride, depth_stride, vectors_stride;
  int64_t rows, columns, depth;
  bool accumulates;
  char *results;  // if not NULL, exactly the rows and columns go here, and perhaps not to `sums`
  int64_t results_stride;
  const char *ahead;  // is prefetched, and moves `ahead_step` bytes with each step of depth
  int64_t ahead_step;
  int *
      least_exponent;  // a narrow panel lowers it to that of the scalars, while it waits for memory
} bl_panel_product;
typedef void bl_panel_microkernel(const bl_panel_product *product);

// Strides count elements.
typedef struct {
  char *data;
  int64_t batch_stride, row_stride, column_stride;
} bl_small_matrices;

// out = a b + addend, for `count` products. The rows of `out` and `b` are dense. Those of the
// addend are dense or repeat one element, and its data is NULL if it is absent.
typedef struct {
  bl_small_matrices out, a, b, addend;
  int64_t count, rows, columns, depth;
} bl_small_products;

// Spreads a dense block over panels that are `panel_stride` elements apart.
typedef void bl_pack_microkernel(char *panels, int64_t panel_stride, const char *block,
                                 int64_t depth, int64_t columns);

// A matrix whose element (k, c) is data[depth_offsets[k] + column_offsets[c]].
enum { BL_MOST_PACKED_COLUMNS = 256, BL_MOST_DEEP_COLUMNS = 64 };
typedef struct {
  const char *data;
  const int64_t *depth_offsets, *column_offsets;
  int64_t depth, columns;
  // Only to weigh: a side may come in runs of this many elements, at least `shortest_run`, that are
  // `step` (1 or 2) apart. Its offsets are then those of the runs.
  int64_t depth_run, column_run, step;
  bool is_deep;  // and has no runs; there are then at most BL_MOST_DEEP_COLUMNS
} bl_windows;

// sums (+)= weights x windows, for one row of weights. `sums` needs no padding.
typedef struct {
  char *sums;
  const char *weights;
  const char *bias;  // NULL, or one element, from which the sums start unless they accumulate
  bool accumulates;
} bl_weighing;

// A filter over a padded plane, whose rows may be read in whole vectors. Strides and pitches count
// elements, and each pair is for the rows and then the columns. To convolve, the features are
// written. To correlate, they are read, and each weight is a vector of totals that is added to.
typedef struct {
  const char *plane, *bias;
  char *features, *weights;
  int64_t rows, columns, features_stride;
  int64_t taps[2], weight_strides[2];
  int64_t tap_pitches[2];   // between taps, in the plane
  int64_t row_pitch, step;  // between windows; the step is 1 or 2
} bl_stencil;

// The matrices of Winograd's method, such as one for each point of a patch or each tap of a filter.
// Their rows are read and written in whole vectors.
typedef struct {
  float *data;
  int64_t spacing;  // in elements
} bl_matrices;

// Patches of 4 x 4 elements along a row of an image, each 2 elements after the last.
typedef struct {
  const char *rows[4];
  int64_t count;
} bl_patch_run;

// Products with up to this many vectors repeat a matrix-vector microkernel.
enum { BL_FEW_LINES = 4, BL_SCALE_BLOCK = 32 };

// A matrix with dense rows, in the type that it is stored in.
typedef struct {
  char *out;  // padded to a whole vector
  const char *matrix, *vector;
  const char *scales;  // if it is quantised: dense, one for each BL_SCALE_BLOCK of each row
  int64_t row_stride;  // in bytes
  int64_t rows, columns;
} bl_matvec;
typedef void bl_matvec_microkernel(const bl_matvec *job);

// The same matrix with 2 or more vectors. `columns` is a multiple of BL_SHARED_COLUMNS.
enum { BL_MOST_SHARERS = 4, BL_SHARED_COLUMNS = BL_WIDEST_VECTOR / sizeof(float) };
typedef struct {
  float *outs[BL_MOST_SHARERS];  // each is followed by room for a vector
  const float *vectors[BL_MOST_SHARERS];
  const char *matrix;
  int64_t row_stride;  // in bytes
  int64_t rows, columns;
  int count;
} bl_shared_matvec;
typedef void bl_shared_matvec_microkernel(const bl_shared_matvec *job);

// Attention scores for a block of keys, and the running state of their queries. All are padded.
typedef struct {
  char *scores, *results;
  int64_t stride;  // of both, in elements
  int64_t rows, columns, result_length;
  float *tops, *sums;
} bl_scores;

// What the gradient needs beside a block of scores whose tops and sums are final.
typedef struct {
  char *slopes;      // laid out as the scores
  const char *kept;  // a dense block of floats, or NULL
  const float *means;
  float scale, kept_scale;
} bl_score_slopes;

// The microkernels for one arithmetic type. An entry is NULL where it has no meaning for that type.
typedef struct {
  bl_map_microkernels map[BL_EXPRESSION_COUNT];
  void (*run_chain)(struct bl_chain_block *block);     // moves the block's pointers
  bl_convert_microkernel *convert_to[BL_DTYPE_COUNT];  // only float32 goes to the 16-bit floats
  bl_convert_microkernel *from_f16, *from_bf16;
  bl_fold_microkernels rows, columns;
  bl_block_microkernel *copy_block;  // in the unsigned types, for any type of that size
  bl_softmax_microkernel *softmax, *log_softmax;
  void (*normalise)(const bl_normalisation *job);

  // Panels are `panel_width` columns each, stored one after another.
  int panel_width;
  bl_panel_microkernel *multiply_panel;
  bl_pack_microkernel *pack_panels;
  // These take both sides as bfloat16, whose elements the strides then count, and an even depth.
  // Only a CPU that bl_cpu_pairs_bf16 may run them.
  bl_panel_microkernel *multiply_bf16_panel;
  bl_pack_microkernel *pack_bf16_panels;
  // The same for panels of BL_NARROW_WIDTH columns, and a depth in multiples of BL_NARROW_DEPTH.
  bl_panel_microkernel *multiply_narrow_panel;
  bl_pack_microkernel *pack_narrow_panels;
  // Of the elements that are not 0: -127 if one is denormal, and 128 if there are none.
  int (*least_bf16_exponent)(const char *block, int64_t rows, int64_t row_stride, int64_t count);
  void (*pack_windows)(char *panels, const bl_windows *windows);
  int shortest_run;
  void (*weigh_windows)(const bl_weighing *job, const bl_windows *windows);
  void (*multiply_small)(const bl_small_products *job);
  bl_block_microkernel *copy_into_plane;  // dense rows, each followed by up to a vector of zeros
  void (*convolve_plane)(const bl_stencil *job);
  void (*correlate_plane)(const bl_stencil *job);

  // Winograd's transforms into points, each for one row of its matrices. Results are two rows with
  // two elements for each patch. Patches come from runs that are moved by `offset` elements and
  // end before `end`, or else as the channels of one patch.
  void (*transform_filters)(bl_matrices points, bl_matrices taps, int64_t count);
  void (*transform_results)(bl_matrices points, bl_matrices results, int64_t count);
  void (*transform_rows)(bl_matrices points, const bl_patch_run *runs, int64_t run_count,
                         int64_t offset, const char *end);
  void (*transform_channels)(bl_matrices points, const char *const rows[4],
                             const int64_t columns[4], int64_t count);
  // And back. They return whether all is finite, in the first `widths` columns of each patch.
  bool (*restore_filters)(bl_matrices taps, bl_matrices points, int64_t count);
  bool (*restore_results)(bl_matrices results, bl_matrices points, float bias, const float *widths,
                          int64_t count);

  // By the matrix's type: out = matrix x vector, and out += vector x matrix.
  bl_matvec_microkernel *dot[BL_DTYPE_COUNT], *add_rows[BL_DTYPE_COUNT];
  bl_shared_matvec_microkernel *dot_shared[BL_DTYPE_COUNT], *add_shared[BL_DTYPE_COUNT];
  void (*arrange_for_i4)(char *out, const char *vector, int64_t count);  // as dot[BL_I4] needs it
  void (*unpack_i4)(int8_t *out, const char *data, int64_t first, int64_t stride, int64_t count);
  void (*dequantise)(char *out, const char *weights, const char *scales, int64_t count);

  // `bias` and `mask` are dense blocks of floats, or NULL.
  void (*adjust_scores)(const bl_scores *block, const char *bias, const char *mask);
  // These turn scores into weights, and scale the earlier results to match.
  void (*weigh_columns)(const bl_scores *block);
  void (*weigh_row)(const bl_scores *block);
  void (*drop_weights)(const bl_scores *block, const char *kept);
  // Scores become weights after dropout, and their gradients become those of the unscaled scores.
  void (*differentiate_columns)(const bl_scores *block, const bl_score_slopes *gradient);
} bl_typed_microkernels;

typedef struct {
  int granule;  // the bytes of a vector
  const bl_typed_microkernels *typed[BL_DTYPE_COUNT];
  const struct bl_index_microkernels *indexing[BL_DTYPE_COUNT];  // see index_microkernels.h
  const struct bl_byte_microkernels *bytes;                      // see byte_microkernels.h

  // Copies past the caches. The thread calls `finish_streaming` before others read the result.
  void (*stream)(char *out, const char *in, int64_t size);
  void (*finish_streaming)(void);
} bl_microkernels;

// The table that bl_cpu_compute chose.
static inline const bl_microkernels *bl_cpu_microkernels(void) {
  extern const bl_microkernels *bl_cpu_chosen_microkernels;
  return bl_cpu_chosen_microkernels;
}

#endif
