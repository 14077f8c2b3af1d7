// Compiled once for each instruction set and arithmetic type. The build defines TYPE as its name.
#include "backend/cpu/kernels/convert.h"
#include "backend/cpu/kernels/fold.h"
#include "backend/cpu/kernels/index.h"
#include "backend/cpu/kernels/map.h"

#if T_IS_FLOAT
#include "backend/cpu/kernels/softmax.h"
#elif !T_IS_SIGNED
#include "backend/cpu/kernels/block.h"
#endif

const bl_typed_kernels FOR_ISA(PASTE(bl_kernels_, TYPE, , )) = {
    .map =
        {
#include "engine/expressions.def"
        },
    .convert_to =
        {
            [BL_BOOL] = to_bool,
            [BL_U8] = to_8_bits,
            [BL_I8] = to_8_bits,
            [BL_U16] = to_16_bits,
            [BL_I16] = to_16_bits,
            [BL_U32] = to_u32,
            [BL_I32] = to_i32,
            [BL_U64] = to_u64,
            [BL_I64] = to_i64,
            [BL_F32] = to_f32,
            [BL_F64] = to_f64,
#if T_IS_SINGLE
            [BL_F16] = to_f16,
            [BL_BF16] = to_bf16,
#endif
        },
    .rows = FOLD_KERNELS(rows),
    .columns = FOLD_KERNELS(columns),
    .gather = gather,
    .scatter = scatter,
    .scatter_add = scatter_add,
#if T_IS_SINGLE
    .from_f16 = from_f16,
    .from_bf16 = from_bf16,
#endif
#if T_IS_FLOAT
    .softmax = softmax,
    .log_softmax = log_softmax,
#elif !T_IS_SIGNED
    .copy_block = copy_block,
#endif
};
