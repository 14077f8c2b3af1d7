// Compiled once for each instruction set and arithmetic type. The build defines TYPE as its name.
#include "backend/cpu/microkernels/convert.h"
#include "backend/cpu/microkernels/fold.h"
#include "backend/cpu/microkernels/map.h"

#if T_IS_FLOAT
#include "backend/cpu/microkernels/chain.h"
#include "backend/cpu/microkernels/depthwise.h"
#include "backend/cpu/microkernels/matvec.h"
#include "backend/cpu/microkernels/normalise.h"
#include "backend/cpu/microkernels/panel.h"
#include "backend/cpu/microkernels/small_products.h"
#include "backend/cpu/microkernels/softmax.h"
#include "backend/cpu/microkernels/stencil.h"
#include "backend/cpu/microkernels/window.h"
#elif !T_IS_SIGNED
#include "backend/cpu/microkernels/block.h"
#endif
#if T_IS_SINGLE
#include "backend/cpu/microkernels/attention.h"
#include "backend/cpu/microkernels/quantised.h"
#include "backend/cpu/microkernels/shared_keys.h"
#include "backend/cpu/microkernels/winograd.h"
#endif

const bl_typed_microkernels FOR_ISA(PASTE(bl_microkernels_, TYPE, , )) = {
    .map =
        {
#include "engine/plan/expressions.def"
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
    .rows = FOLD_MICROKERNELS(rows),
    .columns = FOLD_MICROKERNELS(columns),
#if T_IS_SINGLE
    .from_f16 = from_f16,
    .from_bf16 = from_bf16,
    .dot =
        {
            [BL_F32] = dot_own,
            [BL_F16] = dot_f16,
            [BL_BF16] = dot_bf16,
            [BL_I8] = dot_i8,
            [BL_I4] = dot_i4,
        },
    .add_rows = {[BL_F32] = add_rows_own, [BL_F16] = add_rows_f16, [BL_BF16] = add_rows_bf16},
    .dot_shared =
        {[BL_F32] = dot_shared_own, [BL_F16] = dot_shared_f16, [BL_BF16] = dot_shared_bf16},
    .add_shared =
        {[BL_F32] = add_shared_own, [BL_F16] = add_shared_f16, [BL_BF16] = add_shared_bf16},
    .arrange_for_i4 = arrange_for_i4,
    .unpack_i4 = unpack_i4,
    .dequantise = dequantise,
    .transform_filters = transform_filters,
    .transform_results = transform_results,
    .transform_rows = transform_rows,
    .transform_channels = transform_channels,
    .restore_filters = restore_filters,
    .restore_results = restore_results,
    .adjust_scores = adjust_scores,
    .weigh_columns = weigh_columns,
    .weigh_row = weigh_row,
    .drop_weights = drop_weights,
    .differentiate_columns = differentiate_columns,
#elif T_IS_DOUBLE
    .dot = {[BL_F64] = dot_own},
    .add_rows = {[BL_F64] = add_rows_own},
#endif
#if T_IS_FLOAT
    .run_chain = run_chain,
    .softmax = softmax,
    .log_softmax = log_softmax,
    .normalise = normalise,
    .panel_width = PANEL_WIDTH,
    .multiply_panel = multiply_panel,
    .pack_panels = pack_panels,
    .pack_windows = pack_windows,
    .shortest_run = SHORTEST_RUN,
    .weigh_windows = weigh_windows,
    .multiply_small = multiply_small,
    .copy_into_plane = copy_into_plane,
    .convolve_plane = convolve_plane,
    .correlate_plane = correlate_plane,
#if HAS_BF16_PANELS
    .multiply_bf16_panel = multiply_bf16_panel,
    .pack_bf16_panels = pack_bf16_panels,
    .multiply_narrow_panel = multiply_narrow_panel,
    .pack_narrow_panels = pack_narrow_panels,
    .least_bf16_exponent = least_bf16_exponent,
#endif
#elif !T_IS_SIGNED
    .copy_block = copy_block,
#endif
};
