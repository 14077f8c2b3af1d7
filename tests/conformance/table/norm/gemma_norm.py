"""Gemma's RMS norm."""

from support.dtypes import F32

from ...arguments import tensor
from ..common.entry import Entry
from ..common.products import wide
from .norm import ENTRIES as NORMS

_PLAIN = NORMS["RmsNorm"]


def _gemma_norm(x, gamma, *rest):
    return _PLAIN.oracle(x, tensor(F32, 1 + wide(gamma)), *rest)


ENTRIES = {"GemmaRmsNorm": Entry(_PLAIN.draw, _gemma_norm)}
