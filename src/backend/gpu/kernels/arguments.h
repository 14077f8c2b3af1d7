// What the host passes to a kernel. Both sides compile this file, so the layouts agree.
#ifndef BELAY_BACKEND_GPU_KERNELS_ARGUMENTS_H
#define BELAY_BACKEND_GPU_KERNELS_ARGUMENTS_H

#include <stdint.h>

enum {
  GPU_GROUP = 256,  // threads in a group, for every kernel
  GPU_OPERANDS = 6,
  GPU_LOOPS = 8,
  GPU_VECTOR_BYTES = 16,
  GPU_FIELD_BITS = 5,  // for one operand, in a field of the configuration

  GPU_WIDE_OPERANDS = 11,
  GPU_WIDE_LOOPS = 5,
  GPU_CONSTANTS = 24,  // of a chain

  GPU_TILE_COLUMNS = 64,  // of a map that transposes some inputs
  GPU_TILE_ROWS = 32,
  GPU_SCAN_RUN = 8,  // consecutive elements that one thread sums
  GPU_SORT_RUN = 8,  // and that it sorts or merges
  GPU_SORT_TILE = GPU_GROUP * GPU_SORT_RUN,
  GPU_DIGIT_BITS = 8,  // that one pass of a radix sort orders by
  GPU_DIGITS = 1 << GPU_DIGIT_BITS,
  GPU_PRODUCT_TILE = 64,
  GPU_ATTENTION_SIDE = 16,  // a group's threads form a square
  GPU_ATTENTION_TILE = 64,  // keys at a time, and the features of a slice of the result
  GPU_TALLY_PLACES = 1024,
  GPU_CHECK_TILE = 8 * GPU_GROUP,
};

// How an operand gives a pack: `width` neighbouring elements, which one thread handles.
enum {
  GPU_ABSENT,
  GPU_CONSTANT,
  GPU_POSITION,
  GPU_BYTEWISE,  // its elements are not aligned
  GPU_STRIDED,
  GPU_UNIFORM,  // one element, repeated
  GPU_VECTOR,
};

// What a specialised kernel takes as constants, and a general one reads from its arguments.
#define GPU_CONFIG_FIELDS(X)                                                \
  X(dtypes)     /* GPU_FIELD_BITS for each operand */                       \
  X(accesses)   /* GPU_FIELD_BITS for each operand */                       \
  X(transposed) /* a bit for each operand that is read by columns   */      \
  X(expression) /* or that a norm centres, or that attention is paged */    \
  X(combiner)                                                               \
  X(dtype)      /* inputs pass through this type */                         \
  X(rounding)   /* and results through this */                              \
  X(inner_rank) /* the loops along a line come first */                     \
  X(rank)                                                                   \
  X(is_huge) /* some count does not fit 31 bits */                          \
  X(across)  /* neighbours in memory belong to different lines */           \
  X(width)   /* these three size arrays, so a general kernel has its own */ \
  X(unroll)  /* packs that a thread loads before it uses any */             \
  X(held)    /* packs of a line that each thread keeps; 0 if it rereads */

typedef struct {
#define GPU_CONFIG_MEMBER(name) uint64_t name;
  GPU_CONFIG_FIELDS(GPU_CONFIG_MEMBER)
} gpu_config;

// For n below 2^31, n / length is (high_half(n * multiplier) + n) >> shift.
typedef struct {
  int64_t length;
  uint32_t multiplier, shift;
  int64_t strides[GPU_OPERANDS];
} gpu_loop;

// The axis that a gather or scatter indexes. The host gets it back with a bad index, so the names
// and the task are its pointers.
typedef struct {
  int64_t length, stride;
  int16_t axis, negative, trusted, padding;
  uint64_t index_name, indexed_name, task;
} gpu_indexed_axis;

// Each native stream has one, in device memory.
typedef struct {
  uint32_t suspects;  // between the two passes of a check: some index is bad
  uint32_t blocks;    // the latest check failed, so its gather or scatter must do nothing
  uint64_t is_filed;  // the rest describes the first bad index; only the host clears this
  int64_t place, value;
  gpu_indexed_axis indexed;
} gpu_report;

// OpenCL promises only 1024 bytes for all of a kernel's parameters.
typedef struct {
  gpu_config config;
  int64_t first_group;           // a large grid is launched in slices
  int64_t lines, length;         // the outer loops' count and the inner loops', in packs
  int64_t parts, part_length;    // a long line is shared among several groups
  int64_t team;                  // threads on one line; a power of two
  uint64_t bases[GPU_OPERANDS];  // a constant's bits, the first position, or the first half-byte
  int64_t pack_strides[GPU_OPERANDS];
  union {
    gpu_indexed_axis indexed;
    struct {
      int64_t length, stride;               // of the indexed axis
      int64_t index_stride, weight_stride;  // from tap to tap
    } taps;
    uint64_t identity;  // of a fold, as bits of its arithmetic type
    uint64_t epsilon;   // of a normalisation, as bits of its arithmetic type
    struct {
      int64_t lengths[3];     // rows, columns and depth
      int64_t strides[4][2];  // each operand's, between rows and between columns
      int64_t groups,
          group_stride;      // of a grouped product, and of its operand with a matrix for each
      int64_t grouped_side;  // which of the lengths the groups share out
    } product;
  } own;
  gpu_loop loops[GPU_LOOPS];
} gpu_arguments;

// The rows of attention's scores are the inner loops. attention_tile.h says what the rest means.
typedef struct {
  int32_t column_strides[GPU_WIDE_OPERANDS], feature_strides[GPU_WIDE_OPERANDS];
  int32_t head_rows, columns;  // of one head's scores
  int32_t lowest, highest;     // a column is seen if it less the row lies between these
  int32_t score_depth, slope_depth, features;
  float scale, kept_scale;
  int32_t page_length, page_count, follows_length;
  int32_t page_strides[2];  // of GPU_SCORE_COLUMNS and GPU_WEIGHTED
} gpu_attention;

// The operands of attention's kernels. The last is each row's number in its head.
enum {
  GPU_RESULT,
  GPU_STATISTICS,
  GPU_SCORE_ROWS,
  GPU_SCORE_COLUMNS,
  GPU_WEIGHTED,
  GPU_BIAS,
  GPU_MASK,
  GPU_KEPT,
  GPU_SLOPE_ROWS,
  GPU_SLOPE_COLUMNS,
  GPU_ROW_NUMBERS,
  // Paged attention has no slopes.
  GPU_PAGES = GPU_SLOPE_ROWS,
  GPU_LENGTHS = GPU_SLOPE_COLUMNS,
};

typedef struct {
  int64_t length;
  uint32_t multiplier, shift;
  int32_t strides[GPU_WIDE_OPERANDS];
} gpu_wide_loop;

typedef union {
  uint64_t constants[GPU_CONSTANTS];  // as bits; the first is 0
  gpu_attention attention;
} gpu_wide_own;

// A wide kernel has more operands in the same space, so it has fewer loops and shorter strides.
typedef struct {
  gpu_config config;
  int64_t first_group, lines, length, parts, part_length, team;
  uint64_t bases[GPU_WIDE_OPERANDS];
  int32_t pack_strides[GPU_WIDE_OPERANDS];
  gpu_wide_own own;
  gpu_wide_loop loops[GPU_WIDE_LOOPS];
} gpu_wide_arguments;

#endif
