// Matrices as the routines of LAPACK take them (engine/plan/routine.h).
#ifndef BELAY_OPS_LINALG_HELPERS_LAPACK_H
#define BELAY_OPS_LINALG_HELPERS_LAPACK_H

#include "ops/common/arguments.h"

// `a` must hold matrices whose sides LAPACK can count.
bl_status bl_check_lapack_matrices(const bl_tensor *a);

// A temporary with the batch axes of `like`, whose matrices are stored by columns.
BL_SHARED bl_tensor bl_column_major(bl_plan *plan, bl_dtype dtype, const bl_tensor *like,
                                    int64_t rows, int64_t columns);

// Such a copy of `matrices`, in their arithmetic type.
BL_SHARED bl_tensor bl_column_major_copy(bl_plan *plan, const bl_tensor *matrices);

// As bl_call_library, for operands from the two functions above. A vector is a column.
BL_SHARED void bl_lapack(bl_plan *plan, bl_routine routine, int output_count,
                         const bl_tensor *const operands[]);

#define BL_OPERANDS(...) ((const bl_tensor *const[]){__VA_ARGS__, NULL})

// A view of the diagonal of each matrix, as a column.
BL_SHARED bl_tensor bl_diagonals(const bl_tensor *matrices);

// out = `matrices` on and above the diagonal, and 0 below it.
BL_SHARED void bl_copy_upper_triangle(bl_plan *plan, const bl_tensor *out,
                                      const bl_tensor *matrices);

BL_SHARED void bl_write_identity(bl_plan *plan, const bl_tensor *out);

#endif
