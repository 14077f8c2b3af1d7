"""What the attention operators share: layouts, sparse modes and the softmax with its error."""

import numpy as np

FULL_MASK, TOP_LEFT, BOTTOM_RIGHT, BAND = range(1, 5)  # sparseMode; 0 is a mask and a band
TRIANGLE = np.triu(np.ones((2048, 2048), bool), 1)
UNLIMITED = 2**31 - 1
_ULP = float(np.finfo(np.float32).eps)


def to_layout(values, layout):
    """From batch, head, position, depth."""
    if layout in (b"BNSD", b"NTD"):
        return values[0] if layout == b"NTD" else values
    batch, heads, positions, depth = values.shape
    swapped = values.swapaxes(1, 2)
    if layout in (b"BSND", b"TND"):
        return swapped[0] if layout == b"TND" else swapped
    joined = swapped.reshape(batch, positions, heads * depth)
    return joined.swapaxes(0, 1) if layout == b"SBH" else joined


def from_layout(values, layout, heads):
    if layout == b"NTD":
        return values[None]
    if layout in (b"SBH", b"TND"):
        values = values[None] if layout == b"TND" else values.swapaxes(0, 1)
    if values.ndim == 3:
        values = values.reshape(*values.shape[:2], heads, -1)
    return values if layout == b"BNSD" else values.swapaxes(1, 2)


def draw_hidden(draw, shape):
    """Scattered, or a suffix of each row, which lets whole blocks be skipped."""
    if draw.flag():
        return draw.numpy.random(shape) < draw.choice((0.1, 0.5, 0.9))
    return np.arange(shape[-1]) >= draw.numpy.integers(0, shape[-1] + 1, (*shape[:-1], 1))


def pattern(mode, ahead, surplus, before, after):
    """Whether a query sees a key that is `ahead` of it, given `surplus` more keys than queries."""
    ahead = ahead - (surplus if mode >= BOTTOM_RIGHT else 0)
    if mode in (TOP_LEFT, BOTTOM_RIGHT):
        return ahead <= 0
    return mode == FULL_MASK or (-before <= ahead) & (ahead <= after)


def softmax(scores, score_error):
    """Returns the weights, each row's top (0 if all are hidden) and sum, and each term's error."""
    seen = scores > -np.inf
    top = np.where(seen.any(-1, keepdims=True), scores.max(-1, keepdims=True, initial=-np.inf), 0)
    terms = np.exp(scores - top)
    total = terms.sum(-1, keepdims=True)
    weights = terms / np.maximum(total, 1)
    # The error of a score is the relative error of its term.
    error = np.where(seen, score_error + (4 + top - scores) * _ULP, 0) * weights
    return weights, top, total, error
