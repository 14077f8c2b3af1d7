"""Grouped products, against a float64 product for each group."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import torch
from support.dtypes import BF16, F16, F32, I8, I32, I64

from ...arguments import Out, Tensor, inout, tensor
from ...expected import Expected, ulps
from ...semantics import in_torch
from ..common.entry import Entry
from ..common.products import CUBE_TYPES, finite, length, sum_tolerance, wide
from ..common.quantisation import positive, unpacked_scale
from .integer_matmul import draw_bias, draw_bytes, draw_scale, scaled_sums, stored

NO_AXIS, ROWS, DEPTH = -1, 0, 2
ACTIVATIONS = {
    1: torch.relu,
    2: lambda x: torch.nn.functional.gelu(x, approximate="tanh"),
    4: lambda x: x * torch.sigmoid(1.702 * x),
    5: torch.nn.functional.silu,
}


def _draw_sizes(draw):
    if draw.size == "plain":
        return [2, 3]
    return [0 if draw.chance(0.25) else length(draw, 200) for _ in range(draw.randint(1, 5))]


def _group_list(draw, sizes):
    list_type = draw.randint(0, 1)
    return tensor(I64, sizes if list_type else np.cumsum(sizes)), list_type


def _edges(group_list, list_type):
    return [0, *(np.cumsum(group_list.values) if list_type else group_list.values)]


def _pieces(whole, sizes):
    return [Tensor(whole.dtype, part) for part in np.split(whole.values, np.cumsum(sizes)[:-1])]


def _draw_terms(draw, rows, groups, has_row_scale):
    """x, then stacks of the weights and of what goes with their columns, and the output's type."""
    k, n = length(draw, 200), length(draw, 200)
    if draw.size == "large":
        k, n = 700, 300
    columns, dtype = (groups, n), draw.dtype(CUBE_TYPES)
    if draw.chance(0.4):
        out = draw.choice((F16, BF16, I8, I32))
        scale = None if out is I32 else draw_scale(draw, columns, k)
        row_scale = positive(draw, (rows,)) if has_row_scale and out in (F16, BF16) else None
        factors = draw_bytes(draw, (rows, k)), draw_bytes(draw, (groups, k, n))
        bias = draw.optional(draw_bias(draw, columns, out))
        return factors[0], [factors[1], bias, scale, None, None], draw.optional(row_scale), out
    whole = draw.chance(0.4)
    x, weight = (finite(draw, dtype, own, whole=whole) for own in ((rows, k), (groups, k, n)))
    bias = (
        None if draw.chance(0.6) else finite(draw, draw.choice((dtype, F32)), columns, whole=whole)
    )
    scale = offset = None
    if draw.chance(0.2):
        weight, scale = draw_bytes(draw, weight.shape), positive(draw, columns, 1 / 256, dtype)
        offset = draw.optional(finite(draw, dtype, columns, 4))
    return x, [weight, bias, None, scale, offset], None, dtype


def _draw_rows(draw, has_row_scale=True, spare=0):
    """Returns the eight lists of inputs, the groups' sizes, splitItem and the outputs."""
    sizes = _draw_sizes(draw)
    x, stacks, row_scale, dtype = _draw_terms(draw, sum(sizes) + spare, len(sizes), has_row_scale)
    if draw.chance(0.4):
        lists = [each and [Tensor(each.dtype, own) for own in each.values] for each in stacks]
    else:
        lists = [each and [each] for each in stacks]
    splits_x, splits_out = (not spare and draw.chance(0.25) for _ in "xy")
    xs, row_scales = (
        each and (_pieces(each, sizes) if splits_x else [each]) for each in (x, row_scale)
    )
    outs = [Out(dtype) for _ in (sizes if splits_out else [0])]
    split_item = draw.randint(0, 1) + (0 if splits_out else 2)
    return [xs, *lists[:3], None, *lists[3:], row_scales], sizes, split_item, outs


def _of_group(given, group, is_stacked):
    if not given:
        return None
    return Tensor(given[0].dtype, given[0].values[group]) if is_stacked else given[group]


def _one_group(x, weight, bias, scale, weight_scale, weight_offset, row_scale, dtype):
    """Returns the result in float64 and its tolerance."""
    if dtype is I32:
        return x @ wide(weight) + wide(bias), 0
    if scale:
        return scaled_sums(x @ wide(weight), bias, unpacked_scale(scale), row_scale)
    factor, shift = wide(weight_scale, 1), wide(weight_offset)
    size = np.abs(x) @ ((np.abs(wide(weight)) + np.abs(shift)) * factor) + np.abs(wide(bias))
    tolerance = sum_tolerance(size, x.shape[1] + 8, x, wide(weight), wide(bias), factor, shift)
    return x @ ((wide(weight) + shift) * factor) + wide(bias), tolerance


def _by_rows(lists, edges, activation, outs):
    xs, weights, *terms, row_scales = lists[:4] + lists[5:]
    x, dtype = np.concatenate([wide(each) for each in xs]), outs[0].dtype
    factors = np.concatenate([wide(each) for each in row_scales]) if row_scales else np.ones(len(x))
    want, tolerance = np.zeros((2, len(x), weights[0].shape[-1]))
    for group, (first, end) in enumerate(pairwise(edges)):
        own = [_of_group(each, group, len(weights[0].shape) == 3) for each in (weights, *terms)]
        rows = slice(first, end)
        want[rows], tolerance[rows] = _one_group(x[rows], *own, factors[rows, None], dtype)
    if activation:
        tolerance = 1.2 * tolerance + ulps(16, want, np.float32)
        want = in_torch(ACTIVATIONS[activation], want)
    parts = list(pairwise(edges)) if len(outs) > 1 else [(0, len(x))]
    if dtype is I32:
        return tuple(Expected(want[a:b].astype(np.int32), I32) for a, b in parts)
    return tuple(stored(want[a:b], tolerance[a:b], dtype) for a, b in parts)


def _draw_depth(draw):
    sizes, dtype, whole = _draw_sizes(draw), draw.dtype(CUBE_TYPES), draw.chance(0.4)
    depth, m, n = sum(sizes) + 3 * draw.chance(0.2), length(draw, 200), length(draw, 200)
    return [finite(draw, dtype, own, whole=whole) for own in ((m, depth), (depth, n))], sizes


def _by_depth(a, b, edges, dtype, start=0.0):
    want, size = (
        np.stack([left[:, first:end] @ right[first:end] for first, end in pairwise(edges)])
        for left, right in ((a, b), (np.abs(a), np.abs(b)))
    )
    tolerance = sum_tolerance(size + np.abs(start), len(b), a, b, start)
    return Expected(want + start, dtype, tolerance, signed_zeros=False)


def _draw_v4(draw):
    if draw.chance(0.2):
        (a, b), sizes = _draw_depth(draw)
        lists, axis, split_item, outs = [[a], [b], *[None] * 6], DEPTH, 3, [Out(a.dtype)]
    else:
        lists, sizes, split_item, outs = _draw_rows(draw, spare=5 * draw.chance(0.2))
        axis = NO_AXIS if len(lists[0]) > 1 and draw.flag() else ROWS
    group_list, list_type = _group_list(draw, sizes) if axis != NO_AXIS else (None, 0)
    activation = draw.choice((0, *ACTIVATIONS)) if lists[-1] else 0
    options = [split_item, axis, list_type, activation]
    return [*lists, group_list, None, None, None, *options, outs, None, None]


def _v4(*arguments):
    lists, group_list, (_, axis, list_type, activation) = (
        arguments[:8],
        arguments[8],
        arguments[12:16],
    )
    outs = arguments[-3]
    if axis == NO_AXIS:
        group_list, list_type = tensor(I64, [x.shape[0] for x in lists[0]]), 1
    edges = _edges(group_list, list_type)
    if axis == DEPTH:
        return _by_depth(wide(lists[0][0]), wide(lists[1][0]), edges, outs[0].dtype)
    return _by_rows(lists, edges, activation, outs)


def _draw_v5(draw, *more):
    arguments = _draw_v4(draw)
    return [*arguments[:16], draw.optional((4,)), *more, *arguments[16:]]


def _draw_listed(draw):
    lists, sizes, split_item, outs = _draw_rows(draw, has_row_scale=False)
    ends = None if len(lists[0]) > 1 and draw.flag() else tuple(np.cumsum(sizes).tolist())
    return [*lists[:7], ends, split_item, outs]


def _listed(*arguments):
    ends = arguments[7] or np.cumsum([x.shape[0] for x in arguments[0]])
    return _by_rows((*arguments[:7], None), [0, *ends], 0, arguments[-1])


def _draw_add(draw):
    (a, b), sizes = _draw_depth(draw)
    shape = (len(sizes), a.shape[0], b.shape[1])
    totals = finite(draw, F32, (shape[0] * shape[1], shape[2]) if draw.chance(0.4) else shape)
    ends = tensor(I64, np.cumsum(sizes))
    return [Tensor(a.dtype, a.values.T), b, ends, inout(totals), True, False, DEPTH]


def _add(x, dy, ends, totals, *_options):
    start = wide(totals).reshape(ends.shape[0], x.shape[1], dy.shape[1])
    want = _by_depth(wide(x).T, wide(dy), _edges(ends, 0), F32, start)
    values, tolerance = (each.reshape(totals.shape) for each in (want.values, want.tolerance))
    return replace(want, values=values, tolerance=tolerance)


_OPTIONAL = tuple(range(2, 12))
ENTRIES = {
    "GroupedMatmul": Entry(_draw_listed, _listed, _OPTIONAL[:6], effort=0.5),
    "GroupedMatmulV4": Entry(_draw_v4, _v4, (*_OPTIONAL, 17, 18), effort=0.5),
    "GroupedMatmulV5": Entry(_draw_v5, _v4, (*_OPTIONAL, 16, 18, 19), effort=3),
    "GroupedMatmulWeightNz": Entry(
        lambda draw: _draw_v5(draw, 0), _v4, (*_OPTIONAL, 16, 19, 20), effort=0.25
    ),
    "GroupedMatmulAdd": Entry(_draw_add, _add, effort=0.5),
}
