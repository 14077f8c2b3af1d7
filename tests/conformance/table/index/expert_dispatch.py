"""Copying tokens to their experts, against a loop over each expert's choices."""

import numpy as np
from support.dtypes import F32, I8, I32, I64

from ...arguments import Out, tensor
from ...expected import Expected
from ..common.entry import Entry
from ..common.experts import draw_tokens
from ..common.products import CUBE_TYPES, finite
from ..common.quantisation import positive, quantise_lines, saturated, single

UNQUANTISED, STATIC, DYNAMIC = -1, 0, 1


def _draw_choices(draw, spill=0):
    """Returns x, the choices and the number of experts. `spill` more lie beyond each end."""
    tokens, k, experts, features = draw_tokens(draw)
    x = finite(draw, draw.dtype(CUBE_TYPES), (tokens, features), 5)
    return x, tensor(I32, draw.numpy.integers(-spill, experts + spill, (tokens, k))), experts


def _draw_permute(draw):
    x, choices, _ = _draw_choices(draw)
    if draw.chance(0.2):
        choices = tensor(I64, choices.values[:, 0])
    count = choices.values.size
    kept = draw.randint(-count, count + 2) if draw.chance(0.4) else 0
    return [x, choices, kept, False, Out(x.dtype), Out(I32)]


def _permute(x, choices, kept, *_rest):
    order = np.argsort(choices.values.ravel(), kind="stable")
    k = choices.shape[1] if len(choices.shape) > 1 else 1
    return Expected(x.values[order[: kept or None] // k], x.dtype), Expected(np.argsort(order), I32)


def _draw_numbered(draw):
    x, choices, _ = _draw_choices(draw)
    numbers = tensor(I32, np.arange(choices.values.size).reshape(choices.shape[::-1]).T)
    active = draw.randint(0, x.shape[0] + 1) if draw.chance(0.4) else x.shape[0]
    return [x, numbers, choices, active, Out(x.dtype), Out(I32), Out(I32)]


def _numbered(x, numbers, choices, active, *_outs):
    sources = numbers.values.ravel()[np.argsort(choices.values.ravel(), kind="stable")]
    rows = x.values[sources[: active * choices.shape[1]] % max(x.shape[0], 1)]
    in_order = np.sort(choices.values.ravel())
    return Expected(rows, x.dtype), Expected(np.argsort(sources), I32), Expected(in_order, I32)


def _draw_options(draw, choices, experts):
    """activeNum, expertCapacity, expertNum and dropPadMode."""
    count = choices.values.size
    if draw.chance(0.3):
        return [-1, draw.randint(1, count // experts + 2), experts, 1]
    return [draw.randint(-1, count + 2) if draw.chance(0.4) else count, 0, experts, 0]


def _draw_v3(draw):
    x, choices, experts = _draw_choices(draw, spill=int(draw.chance(0.3)))
    options = _draw_options(draw, choices, experts)
    ends = (0, experts) if options[3] else tuple(sorted(draw.sample(range(experts + 1), 2)))
    mode = draw.choice((UNQUANTISED, STATIC, DYNAMIC)) if draw.size != "plain" else DYNAMIC
    offset = finite(draw, F32, (1,), 9) if mode == STATIC else None
    smoothing = (draw.choice((1, ends[1] - ends[0])), x.shape[1])
    scale = positive(draw, {UNQUANTISED: x.shape[:1], STATIC: (1,), DYNAMIC: smoothing}[mode], 8)
    scale = scale if mode == STATIC or not draw.chance(0.5) else None
    counts, inverts = not draw.chance(0.2), int(not options[3] and draw.chance(0.3))
    ends = None if ends == (0, experts) and draw.chance(0.5) else ends
    has_scales = mode == DYNAMIC or (mode == UNQUANTISED and scale)
    outs = [Out(x.dtype if mode == UNQUANTISED else I8), Out(I32), Out(I64) if counts else None]
    more = [draw.randint(0, 1), counts, mode, ends, inverts]
    return [x, choices, scale, offset, *options, *more, *outs, Out(F32) if has_scales else None]


def _routes(choices, experts, capacity, row_count):
    """Returns each choice's row, each row's choice and expert, and each expert's count."""
    places, counts = np.full(choices.size, -1), []
    sources, owners = np.full(row_count, -1), np.zeros(row_count, int)
    for number, expert in enumerate(experts):
        own = np.flatnonzero(choices == expert)
        first, taken = number * capacity if capacity else sum(counts), own[: capacity or None]
        rows = first + np.arange(len(taken))
        places[taken] = rows
        sources[rows[rows < row_count]], owners[rows[rows < row_count]] = (
            taken[rows < row_count],
            number,
        )
        counts.append(len(own))
    return places, sources, owners, np.array(counts)


def _v3(x, choices, scale, offset, active, capacity, total, pads, form, _flag, mode, *rest):
    ends, inverts, rows_out, _, counts_out, scales_out = rest
    experts, flat = range(*(ends or (total,))), choices.values.ravel()
    count = total * capacity if pads else min(active, flat.size) if active > 0 else flat.size
    places, sources, owners, counts = _routes(flat, experts, capacity * pads, count)
    if inverts:
        places = np.argsort(np.where(places < 0, flat.size, places), kind="stable")

    def copied(values):
        spare = np.zeros((1, *values.shape[1:]), values.dtype)
        return np.concatenate([values, spare])[sources // choices.shape[1]]

    rows, scales = copied(x.values), copied(scale.values) if scale and mode == UNQUANTISED else None
    if mode == STATIC:
        rows = copied(saturated(single(x) * single(scale) + single(offset)))
    elif mode == DYNAMIC:
        smoothing = scale.values[owners % scale.shape[0]] if scale else np.float32(1)
        rows, scales = quantise_lines(copied(single(x)) * smoothing)
    rows = rows.reshape(total, capacity, -1) if pads else rows
    answers = [Expected(rows, rows_out.dtype), Expected(places, I32)]
    if counts_out:
        answers.append(Expected(counts if form or pads else np.cumsum(counts), counts_out.dtype))
    return (*answers, Expected(scales, F32)) if scales_out else tuple(answers)


def _draw_v2(draw):
    x, choices, experts = _draw_choices(draw)
    options = _draw_options(draw, choices, experts)
    flag, uncut = (0 if draw.chance(0.2) else draw.randint(1, 2)), draw.flag()
    counts = [
        Out(I32) if wanted else None for wanted in (flag and not options[3], uncut and options[3])
    ]
    return [x, choices, *options, flag, uncut, Out(x.dtype), Out(I32), *counts]


def _v2(x, choices, *rest):
    flag, (rows, places, counts, uncut) = rest[4], rest[6:]
    more = (flag - 1, True, UNQUANTISED, None, 0)
    return _v3(x, choices, None, None, *rest[:4], *more, rows, places, counts or uncut, None)


def _draw_ends(draw):
    _, choices, experts = _draw_choices(draw)
    return [tensor(I32, np.sort(choices.values.ravel())), experts, Out(I32)]


def _ends(choices, experts, _out):
    return Expected(np.cumsum(np.bincount(choices.values, minlength=experts)), I32)


ENTRIES = {
    "MoeTokenPermute": Entry(_draw_permute, _permute),
    "MoeInitRouting": Entry(_draw_numbered, _numbered, effort=0.5),
    "MoeInitRoutingV2": Entry(_draw_v2, _v2, (10, 11), effort=0.5),
    "MoeInitRoutingV3": Entry(_draw_v3, _v3, (2, 3, 11, 15), effort=2),
    "MoeComputeExpertTokens": Entry(_draw_ends, _ends, effort=0.25),
}
