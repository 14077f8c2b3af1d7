// A batch of lines goes through one sorting network side by side, so every comparison is a vector
// minimum and maximum. An item is the top of a key above its position, which keeps the sort stable.
// The few lines in which the lost bits could have mattered are then mended one by one.
// Where only the values are wanted, an item is the element itself.
#include "backend/cpu/steps/sort_network.h"

#include <string.h>

#include "backend/cpu/accessor.h"
#include "backend/cpu/steps/sort_key.h"
#include "engine/run/overlap.h"

enum { OUT, INPUT };
enum { POSITION_BITS = 6, LONGEST = 1 << POSITION_BITS };
enum { BATCH = 32, GRAIN = 4096 };

// Stores limit a network's speed, so each part of this one takes up to eight rows through several
// comparisons in registers.
typedef enum __attribute__((packed)) { SORT_8, MERGE_2, MERGE_4, MERGE_8, CLEAN_8 } part_kind;
enum { WIDEST_PART = 8, MOST_PARTS = 88 };

typedef struct {
  part_kind kind;
  uint8_t low, high;  // its first row and, for a merge, its last
} part;

// Each row holds one place of every line.
typedef uint32_t batch[LONGEST][BATCH];

typedef struct network_job {
  bl_tiling tiling;  // the columns go across the lines, and the rows along them
  bl_accessor out, input;
  bool gives_values;
  bl_dtype dtype;
  uint32_t flip;  // all ones for descending order
  int64_t tiles, items;
  void (*sort)(const struct network_job *job, batch keys, batch out);
  int length, part_count;
  part parts[MOST_PARTS];
} network_job;

static void add_blocks(network_job *job, part_kind kind, int first, int end) {
  for (int row = first; row < BL_MIN(end, job->length); row += WIDEST_PART) {
    job->parts[job->part_count++] = (part){kind, (uint8_t)row, 0};
  }
}

// Batcher's bitonic sort, in the form whose comparisons all ascend. The rows past the length hold
// the greatest item, so what would only compare those is left out.
static void make_network(network_job *job) {
  add_blocks(job, SORT_8, 0, LONGEST);
  for (int size = 2 * WIDEST_PART, kind = MERGE_2; size <= LONGEST; size *= 2, kind++) {
    for (int first = 0; first + size / 2 < job->length; first += size) {
      for (int i = 0; i < WIDEST_PART; i++) {
        job->parts[job->part_count++] =
            (part){(part_kind)kind, (uint8_t)(first + i), (uint8_t)(first + size - 1 - i)};
      }
      add_blocks(job, CLEAN_8, first, first + size);
    }
  }
}

// An insertion sort by whole keys. Equal ones are in order already.
static void mend(batch keys, batch positions, int length, int line) {
  for (int i = 1; i < length; i++) {
    const uint32_t position = positions[i][line], key = keys[position][line];
    int place = i;
    for (; place > 0 && keys[positions[place - 1][line]][line] > key; place--) {
      positions[place][line] = positions[place - 1][line];
    }
    positions[place][line] = position;
  }
}

#define EACH_LINE for (int line = 0; line < BATCH; line++)
#define ALWAYS_INLINE static inline __attribute__((always_inline))

#define UNROLLED _Pragma("GCC unroll 8")

// Signed, as the baseline instruction set compares only those.
ALWAYS_INLINE void exchange(int32_t x[], int low, int high) {
  const int32_t least = BL_MIN(x[low], x[high]);
  x[high] = BL_MAX(x[low], x[high]);
  x[low] = least;
}

// Compares each of `count` items with its mirror image in its run, or else with the item half a run
// away.
ALWAYS_INLINE void compare_runs(int32_t x[], int count, int run, bool mirrors) {
  UNROLLED for (int i = 0; i < count; i++) {
    const int other = i ^ (mirrors ? run - 1 : run / 2);
    if (i < other) exchange(x, i, other);
  }
}

ALWAYS_INLINE void merge_runs(int32_t x[], int count, int run, bool mirrors) {
  compare_runs(x, count, run, mirrors);
  if (run > 2) compare_runs(x, count, run / 2, false);
  if (run > 4) compare_runs(x, count, run / 4, false);
}

// Each half of the `count` rows starts at `lower` or `upper`, and has its rows `stride` items
// apart.
ALWAYS_INLINE void run_part(part_kind kind, int count, int32_t *restrict lower,
                            int32_t *restrict upper, int stride) {
  EACH_LINE {
    int32_t x[WIDEST_PART];
    UNROLLED for (int i = 0; i < count / 2; i++) {
      x[i] = lower[i * stride + line];
      x[count / 2 + i] = upper[i * stride + line];
    }
    if (kind == SORT_8) merge_runs(x, count, 2, true);
    if (kind == SORT_8) merge_runs(x, count, 4, true);
    merge_runs(x, count, count, kind != CLEAN_8);
    UNROLLED for (int i = 0; i < count / 2; i++) {
      lower[i * stride + line] = x[i];
      upper[i * stride + line] = x[count / 2 + i];
    }
  }
}

ALWAYS_INLINE void run_network(const network_job *job, batch items) {
  enum { APART = WIDEST_PART * BATCH };
  for (const part *next = job->parts; next < job->parts + job->part_count; next++) {
    int32_t *low = (int32_t *)items + next->low * BATCH;
    int32_t *high = (int32_t *)items + next->high * BATCH;
    switch (next->kind) {
      case SORT_8:
        run_part(SORT_8, 8, low, low + 4 * BATCH, BATCH);
        break;
      case MERGE_2:
        run_part(MERGE_2, 2, low, high, APART);
        break;
      case MERGE_4:
        run_part(MERGE_4, 4, low, high - APART, APART);
        break;
      case MERGE_8:
        run_part(MERGE_8, 8, low, high - 3 * APART, APART);
        break;
      case CLEAN_8:
        run_part(CLEAN_8, 8, low, low + 4 * BATCH, BATCH);
        break;
    }
  }
}

// `keys` arrives with the elements' bits.
ALWAYS_INLINE void order(const network_job *job, uint32_t (*restrict keys)[BATCH],
                         uint32_t (*restrict items)[BATCH]) {
  const int length = job->length;
  uint32_t least = UINT32_MAX, most = 0;
  for (uint32_t *key = keys[0]; key < keys[0] + length * BATCH; key++) {
    *key = bl_narrow_key(*key, job->dtype) ^ job->flip;
    least = BL_MIN(least, *key);
    most = BL_MAX(most, *key);
  }
  const int lost = BL_MAX(POSITION_BITS - __builtin_clz((most - least) | 1), 0);
  for (int i = 0; i < length; i++) {
    EACH_LINE items[i][line] = (keys[i][line] - least) >> lost << POSITION_BITS | i;
    EACH_LINE items[i][line] ^= 1U << 31;
  }

  run_network(job, items);

  uint32_t doubtful[BATCH] = {0};
  for (int i = 1; i < length && lost > 0; i++) {
    EACH_LINE doubtful[line] |= (items[i - 1][line] ^ items[i][line]) >> POSITION_BITS == 0;
  }
  for (int i = 0; i < length; i++) EACH_LINE items[i][line] &= LONGEST - 1;
  EACH_LINE if (doubtful[line]) mend(keys, items, length, line);
}

// Orders elements as signed integers, or back again. Floats then have -0 below +0.
ALWAYS_INLINE uint32_t toggled(uint32_t bits, uint32_t if_negative, uint32_t always) {
  return bits ^ ((uint32_t)((int32_t)bits >> 31) & if_negative) ^ always;
}

// Returns false if the batch has -0 or NaN, which equal elements that have other bits.
ALWAYS_INLINE bool order_values(const network_job *job, const uint32_t *restrict bits,
                                uint32_t (*restrict values)[BATCH]) {
  const uint32_t sign = 1U << 31, if_negative = job->dtype == BL_F32 ? ~sign : 0;
  const uint32_t always = job->flip ^ (job->dtype == BL_U32 ? sign : 0);
  const int count = job->length * BATCH;
  uint32_t *items = values[0], least = UINT32_MAX, largest = 0;
  for (int i = 0; i < count; i++) {
    items[i] = toggled(bits[i], if_negative, always);
    least = BL_MIN(least, bits[i] ^ sign);
    largest = BL_MAX(largest, bits[i] & ~sign);
  }
  if (job->dtype == BL_F32 && (least == 0 || largest > 0x7f800000)) return false;
  run_network(job, values);
  for (int i = 0; i < count; i++) items[i] = toggled(items[i] ^ always, if_negative, 0);
  return true;
}

ALWAYS_INLINE void sort(const network_job *job, batch keys, batch out) {
  if (!job->gives_values) {
    order(job, keys, out);
  } else if (!order_values(job, keys[0], out)) {
    batch bits;
    memcpy(bits, keys, job->length * sizeof *bits);
    order(job, keys, out);
    for (int i = 0; i < job->length; i++) EACH_LINE out[i][line] = bits[out[i][line]][line];
  }
}

static void sort_baseline(const network_job *job, batch keys, batch out) { sort(job, keys, out); }

#if defined(__x86_64__)
__attribute__((target("avx2"))) static void sort_avx2(const network_job *job, batch keys,
                                                      batch out) {
  sort(job, keys, out);
}

__attribute__((target("avx512f,avx512bw,avx512dq,avx512vl"))) static void sort_avx512(
    const network_job *job, batch keys, batch out) {
  sort(job, keys, out);
}
#endif

static void run_item(const void *context, int64_t item, void *scratch) {
  const network_job *job = context;
  batch *keys = (batch *)bl_slot_in(scratch, BL_SLOT_INPUTS);
  batch *out = (batch *)bl_slot_in(scratch, BL_SLOT_EXTRA);
  memset(keys, 0, job->length * sizeof **keys);  // for the lines that a short batch lacks
  for (int i = job->length; i < LONGEST; i++) EACH_LINE(*out)[i][line] = INT32_MAX;
  const int64_t end = bl_item_start(job->tiles, job->items, item + 1);
  for (int64_t place = bl_item_start(job->tiles, job->items, item); place < end; place++) {
    bl_tile tile = {.extent = {[BL_ROWS] = job->length}};
    bl_tile_move(&tile, &job->tiling, BL_UNMARKED_LOOPS, place);
    bl_accessor_read_padded(&job->input, &tile, (char *)keys, BATCH, scratch);
    job->sort(job, *keys, *out);
    bl_accessor_write_padded(&job->out, &tile, (const char *)out, BATCH, scratch);
  }
}

static bl_loop_nest loops_of(const bl_step *step, const bl_tensor operands[]) {
  bl_loop_nest nest;
  bl_loop_nest_init(&nest, operands, 2, INPUT, step->axes);
  bl_loop_nest_promote_fastest(&nest, false, BL_COLUMNS);
  bl_loop_nest_promote_fastest(&nest, true, BL_ROWS);
  return nest;
}

static bool suits_network(const bl_step *step, const bl_tensor operands[]) {
  const int64_t length = operands[OUT].dims[__builtin_ctz(step->axes)];
  return length >= 2 && length <= LONGEST && bl_dtype_size(step->dtype) <= 4 &&
         loops_of(step, operands).loops[BL_COLUMNS].length >= BATCH / 2 &&
         !bl_overlaps_itself(&operands[OUT]);
}

static bl_status sort_lines(const bl_bound_step *bound) {
  const bl_step *step = bound->step;
  const int64_t length = bound->operands[OUT].dims[__builtin_ctz(step->axes)];
  network_job job = {.tiling = {.nest = loops_of(step, bound->operands), .extent = {BATCH, length}},
                     .gives_values = step->primitive == BL_SORT_VALUES,
                     .dtype = bl_key_dtype(step->dtype),
                     .flip = step->combiner == BL_MAXIMUM ? UINT32_MAX : 0,
                     .sort = sort_baseline,
                     .length = (int)length};
#if defined(__x86_64__)
  if (bl_cpu_microkernels()->granule == 32) job.sort = sort_avx2;
  if (bl_cpu_microkernels()->granule == 64) job.sort = sort_avx512;
#endif
  make_network(&job);
  const bl_dtype result = job.gives_values ? job.dtype : BL_I32;
  bl_accessor_open_input(&job.input, bound, &job.tiling.nest, INPUT, job.dtype, job.dtype);
  bl_accessor_open_output(&job.out, bound, &job.tiling.nest, OUT, result, result);
  job.tiles = bl_tiling_count(&job.tiling, BL_UNMARKED_LOOPS);
  job.items = bl_item_count(bl_tensor_count(&bound->operands[OUT]), GRAIN, job.tiles);
  return bl_thread_pool_run(job.items, run_item, &job);
}

bool bl_cpu_sort_by_network(const bl_bound_step *bound, bl_status *out_status) {
  if (!suits_network(bound->step, bound->operands)) return false;
  *out_status = sort_lines(bound);
  return true;
}

// A conversion would change the bits of a narrower float's NaN.
bool bl_cpu_fuses_sort_values(const bl_step *step, const bl_tensor *const operands[]) {
  return step->dtype != BL_F16 && step->dtype != BL_BF16 &&
         suits_network(step, (const bl_tensor[]){*operands[OUT], *operands[INPUT]});
}

// A group's tile may have few lines, but has the whole of each.
bl_status bl_cpu_sort_values(const bl_bound_step *bound) { return sort_lines(bound); }
