// The routines of LAPACK. Threads share the batch, and the right-hand sides of a large solve.
#include <float.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "backend/library/host.h"
#include "backend/library/openblas.h"
#include "backend/library/tiny_matrices.h"
#include "base/thread_pool.h"

// An item has about this many elements, unless one matrix has more.
enum { ITEM_SIZE = 1 << 12 };

// Each part of a solve packs the whole triangle again, so it needs this many right-hand sides.
enum { SIDES_IN_A_PART = 256 };

// The width of the panels in which LAPACK makes and applies reflections.
enum { PANEL = 32 };

// gesdd's array of integers has this many for each singular value.
enum { INTEGERS_A_VALUE = 8 };

typedef struct {
  const bl_bound_step *bound;
  bool is_double;
  int rows, columns;  // of the first operand
  int64_t matrices_in_item, parts;
  int work_length;
  size_t work_size;
  atomic_bool *lacked_memory;
} lapack_job;

// LAPACK counts elements in an int, but their bytes may not fit one.
static size_t work_elements_size(const lapack_job *job) {
  return (size_t)job->work_length * bl_dtype_size(job->bound->step->dtype);
}

static int count_sides(const lapack_job *job) {
  const bl_routine_kind kind = job->bound->step->routine.kind;
  if (kind == BL_ROUTINE_LU_SOLVE || kind == BL_ROUTINE_BANDED_SOLVE) return job->columns;
  return kind == BL_ROUTINE_TRIANGULAR_SOLVE ? job->rows : 1;
}

static void solve(const lapack_job *job, const bl_lapack *lapack, char *const at[], int64_t part) {
  static const float SINGLE_ONE[2] = {1, 0};
  static const double DOUBLE_ONE[2] = {1, 0};
  const bl_routine routine = job->bound->step->routine;
  const int *m = &job->rows, *n = &job->columns;
  const int64_t size = bl_dtype_size(job->bound->step->dtype), all = count_sides(job);
  const int64_t first = all * part / job->parts;
  const int sides = (int)(all * (part + 1) / job->parts - first);
  int info = 0;
  if (routine.kind == BL_ROUTINE_LU_SOLVE) {
    lapack->getrs_("N", m, &sides, at[1], m, at[2], at[0] + first * *m * size, m, &info, 1);
  } else if (routine.kind == BL_ROUTINE_BANDED_SOLVE) {
    const int width = (int)job->bound->operands[1].dims[2], below = width - 1;
    lapack->tbtrs_("L", "N", "U", m, &below, &sides, at[1], &width, at[0] + first * *m * size, m,
                   &info, 1, 1, 1);
  } else {
    lapack->trsm_("R", routine.upper ? "U" : "L", "N", routine.unit_diagonal ? "U" : "N", &sides, n,
                  job->is_double ? (const void *)DOUBLE_ONE : SINGLE_ONE, at[1], n,
                  at[0] + first * size, m, 1, 1, 1, 1);
  }
}

// The bytes of gesdd's integers and, for the complex form, of its real numbers, by LAPACK's rule
// for a tall matrix.
static size_t svd_numbers_size(const lapack_job *job) {
  const bl_dtype dtype = job->bound->step->dtype;
  const size_t m = job->rows, n = job->columns, integers = sizeof(int) * INTEGERS_A_VALUE * n;
  if (!bl_dtype_is_complex(dtype)) return integers;
  const bool has_vectors = job->bound->step->output_count > BL_SVD_U;
  const size_t reals = n * (has_vectors ? BL_MAX(5 * n + 7, 2 * m + 2 * n + 1) : 7);
  return integers + BL_ROUND_UP(reals, 2) * (bl_dtype_size(dtype) / 2);
}

// The workspace holds elements, then integers, and then the real numbers of the complex form.
static void decompose(const lapack_job *job, const bl_lapack *lapack, char *const at[], void *work,
                      int length) {
  const char *mode = bl_svd_mode(job->bound->step->output_count, job->bound->operands);
  const int *m = &job->rows, *n = &job->columns;
  char *integers = (char *)work + work_elements_size(job);
  if (bl_dtype_is_complex(job->bound->step->dtype)) {
    char *reals = length < 0 ? NULL : integers + sizeof(int) * INTEGERS_A_VALUE * job->columns;
    lapack->complex_gesdd_(mode, m, n, at[0], m, at[BL_SVD_VALUES], at[BL_SVD_U], m, at[BL_SVD_VH],
                           n, work, &length, reals, integers, at[1], 1);
  } else {
    lapack->gesdd_(mode, m, n, at[0], m, at[BL_SVD_VALUES], at[BL_SVD_U], m, at[BL_SVD_VH], n, work,
                   &length, integers, at[1], 1);
  }
}

// OpenBLAS's complex gemv reads one element past the end of a row, which lies a column past the end
// of its matrix. So the two whose rows gesdd takes lie at the end of the workspace, before a spare
// column.
static size_t svd_copies_size(const lapack_job *job) {
  const bl_dtype dtype = job->bound->step->dtype;
  const size_t m = job->rows, n = job->columns;
  return bl_dtype_is_complex(dtype) ? (m * n + n * n + m) * bl_dtype_size(dtype) : 0;
}

static void decompose_copies(const lapack_job *job, const bl_lapack *lapack, char *at[],
                             char *work) {
  const size_t size = bl_member_size(job->bound->operands);
  char *copies = work + work_elements_size(job) + svd_numbers_size(job), *vh = at[BL_SVD_VH];
  // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): every routine has a first operand
  at[0] = memcpy(copies, at[0], size);
  at[BL_SVD_VH] = copies + size;
  decompose(job, lapack, at, work, job->work_length);
  if (vh) memcpy(vh, copies + size, bl_member_size(&job->bound->operands[BL_SVD_VH]));
}

static void call(const lapack_job *job, const bl_lapack *lapack, int64_t matrix, int64_t part,
                 char *work) {
  const bl_bound_step *bound = job->bound;
  char *at[BL_MAX_FUSED_OPERANDS] = {0};
  for (int i = 0; i < bound->step->operand_count - 1; i++) {
    at[i] = bound->bases[i] + matrix * bl_member_size(&bound->operands[i]);
  }
  const int *m = &job->rows, *n = &job->columns, *length = &job->work_length;
  int info = 0;
  switch (bound->step->routine.kind) {
    case BL_ROUTINE_LU:
      lapack->getrf_(m, n, at[0], m, at[1], &info);
      break;
    case BL_ROUTINE_CHOLESKY:
      lapack->potrf_(bound->step->routine.upper ? "U" : "L", n, at[0], n, at[1], 1);
      break;
    case BL_ROUTINE_QR:
      lapack->geqrf_(m, n, at[0], m, at[1], work, length, &info);
      break;
    case BL_ROUTINE_ORTHOGONAL:
      lapack->orgqr_(m, n, &(int){(int)bound->operands[1].dims[2]}, at[0], m, at[1], work, length,
                     &info);
      break;
    case BL_ROUTINE_SVD:
      if (bl_dtype_is_complex(bound->step->dtype)) {
        decompose_copies(job, lapack, at, work);
      } else {
        decompose(job, lapack, at, work, *length);
      }
      break;
    default:
      solve(job, lapack, at, part);
  }
}

static void run_item(const void *context, int64_t index, void *scratch) {
  const lapack_job *job = context;
  const bl_span matrices = bl_span_from(index / job->parts * job->matrices_in_item,
                                        job->matrices_in_item, job->bound->operands[0].dims[0]);
  if (bl_has_tiny_matrices(job->bound)) {
    bl_solve_tiny_matrices(job->bound, matrices);
    return;
  }
  char *work = job->work_size > BL_SCRATCH_SIZE
                   ? aligned_alloc(BL_CACHE_LINE, BL_ROUND_UP(job->work_size, BL_CACHE_LINE))
                   : scratch;
  if (!work) {
    atomic_store(job->lacked_memory, true);
    return;
  }
  const bl_lapack *lapack = bl_openblas_enter(job->bound->step->dtype);
  for (int64_t i = 0; i < matrices.count; i++) {
    call(job, lapack, matrices.first + i, index % job->parts, work);
  }
  bl_openblas_leave();
  if (work != scratch) free(work);
}

// LAPACK answers in the type of the elements, and a float32 may have been rounded down.
static double ask_svd_work_length(const lapack_job *job) {
  union {
    float single;
    double wide[2];
  } answer = {0};
  int info = 0;
  char *const at[BL_MAX_FUSED_OPERANDS] = {NULL, (char *)&info};
  decompose(job, bl_openblas_enter(job->bound->step->dtype), at, &answer, -1);
  bl_openblas_leave();
  return job->is_double ? answer.wide[0] : (double)answer.single * (1 + FLT_EPSILON);
}

static void size_work(lapack_job *job) {
  const bl_routine_kind kind = job->bound->step->routine.kind;
  double length = 0;
  if (kind == BL_ROUTINE_QR || kind == BL_ROUTINE_ORTHOGONAL) {
    length = (double)job->columns * BL_MIN(job->rows, PANEL);
  } else if (kind == BL_ROUTINE_SVD) {
    length = ask_svd_work_length(job);
    job->work_size = svd_numbers_size(job) + svd_copies_size(job);
  }
  job->work_length = (int)BL_MIN(length, INT_MAX);
  job->work_size += work_elements_size(job);
}

bl_status bl_lapack_run(const bl_bound_step *bound) {
  const int64_t *dims = bound->operands[0].dims;
  atomic_bool lacked_memory = false;
  lapack_job job = {.bound = bound,
                    .is_double = bound->step->dtype == BL_F64 || bound->step->dtype == BL_C128,
                    .rows = (int)dims[2],
                    .columns = (int)dims[1],
                    .matrices_in_item = BL_CEIL_DIV(ITEM_SIZE, dims[1] * dims[2]),
                    .lacked_memory = &lacked_memory};
  job.parts = job.matrices_in_item > 1 ? 1 : BL_MAX(count_sides(&job) / SIDES_IN_A_PART, 1);
  size_work(&job);
  BL_TRY(
      bl_thread_pool_run(BL_CEIL_DIV(dims[0], job.matrices_in_item) * job.parts, run_item, &job));
  if (!lacked_memory) return BL_OK;
  return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no memory for LAPACK's %zu bytes of workspace",
                 job.work_size);
}
