"""What the quantisers' oracles share. They work in float32, whose basic operations are exact."""

import numpy as np
from support.dtypes import F32, I8

from ...arguments import tensor
from ...draw import Discard
from ...expected import Expected

SCALE_MASK, MARK = 0xFFFFE000, 1 << 46


def single(given, absent=None):
    return np.float32(absent) if given is None else given.values.astype(np.float32)


def saturated(values, dtype=I8, rounding=np.rint):
    limits = np.iinfo(dtype.carrier)
    whole = np.nan_to_num(rounding(np.asarray(values, np.float64)))
    return np.clip(whole, limits.min, limits.max).astype(dtype.carrier)


def nearly_rounded(want, tolerance):
    """An int8 that is the rounding of a number within `tolerance` of `want`."""
    if np.any((tolerance >= 0.5) & (np.abs(want) - tolerance < 129)):
        raise Discard
    low, high = (saturated(want + sign * tolerance) for sign in (-1, 1))
    return Expected(low, I8, np.zeros_like(want), alternative=high, signed_zeros=False)


def quantise_lines(values):
    """Returns the int8 values and the scale of each line."""
    scales = np.abs(values).max(-1, initial=0) / np.float32(127)
    with np.errstate(all="ignore"):
        return saturated(values / scales[..., None]), scales


def positive(draw, shape, size=1.0, dtype=F32):
    """Scales near `size` that every float type holds exactly."""
    unit = 2.0 ** np.round(np.log2(size))
    return tensor(dtype, draw.numpy.integers(32, 128, shape) / 64 * unit)


def packed(scales, offsets=0):
    bits = np.asarray(scales, np.float32).view(np.uint32).astype(np.int64)
    whole = np.clip(np.rint(offsets), -256, 255).astype(np.int64)
    return bits & SCALE_MASK | MARK | (whole & 0x1FF) << 37


def unpacked_scale(scale):
    if scale.values.dtype.kind == "f":
        return scale.values.astype(np.float64)
    return (scale.values & SCALE_MASK).astype(np.uint32).view(np.float32).astype(np.float64)
