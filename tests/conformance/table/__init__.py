"""The oracle table: a file for each family, an entry for each operator."""

from . import (
    activation,
    arithmetic,
    attention,
    compare,
    convolution,
    copy,
    index,
    linalg,
    loss,
    maths,
    matmul,
    norm,
    reduce,
    rotary,
    select,
    shape,
    sort,
    window,
)

_FAMILIES = (
    activation,
    arithmetic,
    attention,
    compare,
    convolution,
    copy,
    index,
    linalg,
    loss,
    maths,
    matmul,
    norm,
    reduce,
    rotary,
    select,
    shape,
    sort,
    window,
)
ENTRIES = {name: entry for family in _FAMILIES for name, entry in family.ENTRIES.items()}


def find_entry(operator):
    """An in-place form takes its sibling's entry. Returns None if there is neither."""
    return ENTRIES.get(operator) or ENTRIES.get(operator.removeprefix("Inplace"))


def forms(name, declared):
    """The declared operators that the entry `name` stands for."""
    return [form for form in (name, f"Inplace{name}") if form in declared]
