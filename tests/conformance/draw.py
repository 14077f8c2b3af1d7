"""Draws dtypes, shapes and values from a seed."""

import math
import random

import numpy as np
from support.dtypes import BOOL, F16, F32, F64, I32, I64, REALS, U8, Category

from .arguments import Out, Scalar, Tensor, scalar
from .semantics import UNMIXABLE, convert

MAX_RANK = 8
LARGE_ELEMENTS = (270_000, 400_000)  # enough for several threads


class Discard(Exception):
    """The arguments drawn make no valid call: draw again."""


def _float_specials(dtype, tame):
    specials = [np.nan, np.inf, -np.inf, 0.0, -0.0, 1.0, -1.0]
    if tame:
        return np.array(specials)
    limits = np.finfo(dtype.carrier)
    # The largest and the smallest of every format are the same bit patterns.
    largest = np.array(np.inf, dtype.carrier)
    bits = f"u{dtype.size}"
    patterns = np.array([dtype.encode(largest).view(bits) - 1, 1], bits)
    edges = [*dtype.decode(patterns.view(dtype.storage)), limits.tiny, limits.tiny / 2]
    edges += [0.5, 1.5, 2.5, 3, 20, 88.5, 104, 2.0**23 + 1, 2.0**31, 2.0**32, 2.0**63, 2.0**64]
    return np.array(specials + [sign * float(edge) for edge in edges for sign in (1, -1)])


class Draw(random.Random):
    """`size` is "any", "large", or "plain": a few short axes, none unit, and nothing left out."""

    def __init__(self, seed, size="any", in_place=False):
        super().__init__(seed)
        self.size = size
        self.in_place = in_place
        self.numpy = np.random.default_rng(self.getrandbits(64))

    def chance(self, probability):
        """Whether to do something unusual, which a plain case never does."""
        return self.size != "plain" and self.random() < probability

    def flag(self):
        return self.random() < 0.5

    def optional(self, argument):
        return None if self.chance(0.25) else argument

    def dtype(self, allowed):
        return F32 if F32 in allowed and not self.chance(0.8) else self.choice(allowed)

    def dtypes(self, allowed, count):
        """Types that may be combined; often all the same, as that takes other paths."""
        first = self.dtype(allowed)
        if first in UNMIXABLE or not self.chance(0.4):
            return [first] * count
        mixable = [dtype for dtype in allowed if dtype not in UNMIXABLE]
        return [first, *self.choices(mixable, k=count - 1)]

    def out(self, result, allowed=REALS):
        """An output that a result of this type converts to."""
        if not self.chance(0.3):
            return Out(result)
        return Out(self.choice([dtype for dtype in allowed if dtype.category >= result.category]))

    def _around_power_of_two(self, low, high):
        return 2 ** self.randint(low, high) * self.choice((1, 1, 1, 3)) + self.randint(-1, 1)

    def _lengths(self):
        if self.size == "plain":
            return [2, 3, 4]
        if self.size == "large":
            across = [self.choice((2, 3, 7, 64, 129, 600)) for _ in range(self.randint(0, 1))]
            across += [self.choice((1, 2, 5, 33)) for _ in range(self.randint(0, 1))]
            return [self.randint(*LARGE_ELEMENTS) // math.prod(across), *across]
        style = self.random()
        if style < 0.3:  # straddles vectors and blocks
            short = [self.randint(1, 3) for _ in range(self.randint(0, 2))]
            return [self._around_power_of_two(2, 12), *short]
        if style < 0.45:  # straddles tiles
            short = [self.randint(1, 3) for _ in range(self.randint(0, 1))]
            return [self._around_power_of_two(2, 6), self._around_power_of_two(2, 5), *short]
        rank = self.randint(0, MAX_RANK)
        lengths = [self.randint(1, 9 if rank < 4 else 3) for _ in range(rank)]
        if lengths and self.chance(0.12):
            lengths[0] = 0
        return lengths

    def shape(self, min_rank=0, empty=True):
        lengths = [length if empty else max(length, 1) for length in self._lengths()]
        lengths += [self.randint(1, 3) for _ in range(min_rank - len(lengths))]
        self.shuffle(lengths)
        return tuple(lengths)

    def broadcastable(self, shape):
        """A shape that broadcasts to `shape`."""
        if not self.chance(0.35):
            return shape
        kept = shape[self.randint(0, len(shape)) :] if self.flag() else shape
        return tuple(1 if self.chance(0.4) else length for length in kept)

    def shapes(self, count):
        """Shapes that broadcast together; in place, to the first."""
        full = self.shape()
        whole = 0 if self.in_place else self.randrange(count)
        keep = self.in_place or not self.chance(0.3)
        return [full if keep and i == whole else self.broadcastable(full) for i in range(count)]

    def axis(self, shape):
        """Negative or not. A rank-0 tensor counts as having one axis."""
        rank = max(len(shape), 1)
        return self.randrange(-rank, rank)

    def axes(self, shape):
        """Distinct axes in any order; None or () for all."""
        if self.chance(0.2):
            return self.choice((None, ()))
        rank = max(len(shape), 1)
        chosen = self.sample(range(rank), self.choice((1, self.randint(1, rank))))
        return tuple(axis - rank * self.flag() for axis in chosen)

    def _sprinkle(self, values, specials):
        if self.chance(0.6):
            count = self.choice((1, 3, 1 + values.size // 16, 1 + values.size // 2))
            where = self.numpy.integers(values.size, size=count)
            values[where] = self.numpy.choice(specials, count)
        return values

    def _floats(self, dtype, count, tame):
        style = self.random()
        if style < 0.2:  # ties, and halves to round
            values = self.numpy.integers(-8, 9, count) / 2
        elif style < 0.4:
            values = self.numpy.uniform(self.choice((-1, 0)), 1, count)
        elif style < 0.8 or tame:
            values = self.numpy.standard_normal(count) * self.choice((1, 1, 4, 30))
        else:
            limits = np.finfo(dtype.carrier)
            low, high = self.choice(((-20, 20), (limits.minexp - limits.nmant, limits.maxexp)))
            values = np.ldexp(
                self.numpy.uniform(-1, 1, count), self.numpy.integers(low, high, count)
            )
        if not tame or self.chance(0.4):
            self._sprinkle(values, _float_specials(dtype, tame))
        return convert(values, dtype)

    def _integers(self, dtype, count):
        limits = np.iinfo(dtype.carrier)
        bound = self.choice((3, 10, 100, 70_000, 2**64))
        low, high = max(-bound, limits.min), min(bound, limits.max)
        values = self.numpy.integers(low, high, count, dtype.carrier, endpoint=True)
        specials = [limits.min, limits.min + 1, limits.max - 1, limits.max, 0, 1]
        specials.append(-1 if limits.min else limits.max // 2 + 1)
        return self._sprinkle(values, np.array(specials, dtype.carrier))

    def values(self, dtype, count, tame=False):
        """Tame floats may be NaN or infinite, but sums of the others cannot overflow."""
        if count == 0:
            return np.empty(0, dtype.carrier)
        if dtype is BOOL:
            return self.numpy.random(count) < self.choice((0.5, 0.5, 0.5, 0.02, 0.98, 0, 1))
        if dtype.category == Category.INTEGER:
            return self._integers(dtype, count)
        if dtype.category == Category.FLOAT:
            return self._floats(dtype, count, tame)
        parts = [self._floats(F32 if dtype.size == 8 else F64, count, tame) for _ in "ri"]
        return np.stack(parts, axis=-1).view(dtype.carrier).reshape(count)

    def tensor(self, dtype, shape, tame=False):
        stored = shape
        if self.chance(0.12):
            stored = tuple(min(length, 1) if self.flag() else length for length in shape)
        values = self.values(dtype, math.prod(stored), tame).reshape(stored)
        return Tensor(dtype, np.broadcast_to(values, shape), arbitrary=not tame)

    def mask(self, shape):
        """A bool tensor, or a uint8 one in which any value but 0 is true."""
        mask = self.tensor(BOOL, shape)
        if not self.chance(0.3):
            return Tensor(BOOL, mask.values)
        return Tensor(U8, np.asarray(mask.values * self.numpy.integers(1, 256, shape, np.uint8)))

    def scalar(self, dtype):
        return Scalar(dtype, self.values(dtype, 8)[:1].reshape(()))

    def scalar_like(self, dtype):
        """A scalar that `dtype` holds exactly, of that type or the widest of its category."""
        drawn = self.scalar(dtype)
        if dtype.category == Category.FLOAT and self.flag():
            return scalar(F64, drawn.values)
        if dtype.category == Category.INTEGER and dtype.size < 8 and self.flag():
            return scalar(I64, drawn.values)
        return drawn

    def number(self, *choices):
        """A scalar with one of these values. Whole numbers come in integer types too."""
        value = self.choice(choices)
        dtypes = (F32, F64, I32, I64, F16) if isinstance(value, int) else (F32, F64)
        return scalar(self.choice(dtypes), value)
