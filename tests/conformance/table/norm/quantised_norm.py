"""RMS norms of a sum that end in int8, against float64."""

import numpy as np
from support.dtypes import BF16, F32, I8, I32

from ...arguments import Flags, Out
from ...expected import Expected, ulps
from ...semantics import convert
from ..common.entry import Entry
from ..common.products import CUBE_TYPES, finite, wide
from ..common.quantisation import nearly_rounded, positive

ULPS = 24
EPSILON = 1e-6


def _draw_norm(draw):
    """Returns x1, x2 and gamma, and then beta."""
    shape, dtype = draw.shape(min_rank=2, empty=False), draw.dtype(CUBE_TYPES)
    tensors = [finite(draw, dtype, own) for own in (shape, shape, shape[-1:])]
    return tensors, draw.optional(finite(draw, dtype, shape[-1:]))


def _norm(x1, x2, gamma):
    """Returns the sum as it is stored, and its norm."""
    total = convert(wide(x1) + wide(x2), x1.dtype).astype(np.float64)
    result = total / np.sqrt((total**2).mean(-1, keepdims=True) + EPSILON) * wide(gamma)
    return Expected(total, x1.dtype), result


def _draw_static(draw, is_v2):
    tensors, beta = _draw_norm(draw)
    line, dtype, divides = tensors[2].shape, tensors[0].dtype, draw.flag()
    scales = [positive(draw, line, 1 / 32 if divides else 32) for _ in "12"]
    zeros = [draw.optional(finite(draw, draw.choice((I32, BF16)), line, 9)) for _ in "12"]
    outs = [Out(I8), Out(I8), Out(dtype), *[draw.optional(Out(dtype))] * is_v2]
    if draw.chance(0.5):
        scales[1] = zeros[1] = outs[1] = None
    return [*tensors, *scales, *zeros, *[beta] * is_v2, -1, EPSILON, divides, *outs]


def _static_v2(x1, x2, gamma, scale1, scale2, zero1, zero2, beta, _axis, _epsilon, divides, *outs):
    total, result = _norm(x1, x2, gamma)
    answers = []
    for scale, zero in ((scale1, zero1), (scale2, zero2))[: 1 + bool(scale2)]:
        factor = 1 / wide(scale) if divides else wide(scale)
        size = (np.abs(result) + np.abs(wide(beta))) * factor + np.abs(wide(zero))
        want = (result + wide(beta)) * factor + wide(zero)
        answers.append(nearly_rounded(want, ulps(ULPS, size, np.float32)))
    plain = Expected(result, x1.dtype, ulps(ULPS, result, np.float32), signed_zeros=False)
    return (*answers, total, plain) if outs[-1] else (*answers, total)


def _static(*arguments):
    return _static_v2(*arguments[:7], None, *arguments[7:], None)


def _draw_dynamic(draw):
    tensors, beta = _draw_norm(draw)
    dtype, mask = tensors[0].dtype, None
    smoothing = [draw.optional(positive(draw, tensors[2].shape, 1, dtype)) for _ in "12"]
    wanted = True, all(smoothing)
    if draw.chance(0.4):
        wanted = mask = Flags(draw.choice(((True, True), (True, False), (False, True))))
    ys, scales = ([Out(own) if each else None for each in wanted] for own in (I8, F32))
    return [*tensors, *smoothing, beta, EPSILON, mask, *ys, Out(dtype), *scales]


def _dynamic(x1, x2, gamma, smoothing1, smoothing2, beta, _epsilon, _mask, y1, y2, *_outs):
    total, result = _norm(x1, x2, gamma)
    ys, scales = [], []
    for smoothing in [each for each, y in ((smoothing1, y1), (smoothing2, y2)) if y]:
        values = (result + wide(beta)) * wide(smoothing, 1)
        size = ((np.abs(result) + np.abs(wide(beta))) * wide(smoothing, 1)).max(-1, keepdims=True)
        error, scale = ulps(ULPS, size, np.float32), np.abs(values).max(-1, keepdims=True) / 127
        with np.errstate(all="ignore"):
            ys.append(nearly_rounded(values / scale, np.where(size, 2 * error / scale, 0)))
        scales.append(Expected(scale[..., 0], F32, error[..., 0] / 127, signed_zeros=False))
    return *ys, total, *scales


ENTRIES = {
    "AddRmsNormQuant": Entry(lambda draw: _draw_static(draw, False), _static, (4, 5, 6, 11), 0.25),
    "AddRmsNormQuantV2": Entry(
        lambda draw: _draw_static(draw, True), _static_v2, (4, 5, 6, 7, 12, 14), 0.5
    ),
    "AddRmsNormDynamicQuantV2": Entry(_draw_dynamic, _dynamic, (3, 4, 5, 7), 0.5),
}
