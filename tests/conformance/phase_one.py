"""Calls of phase one alone, by the names of a table's row, on tensors that have no memory."""

import ctypes
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from operator_generator.operators import operators_in
from operator_generator.project import TABLES
from operator_generator.tables import read_table
from support.acl import NULL_POINTER, AclError
from support.dtypes import ACL_STRING, EVERY_DTYPE, F32, DType
from support.headers import c_name

ROOT = Path(__file__).parents[2]
OPERATORS = {
    operator.name.removeprefix("acl").removeprefix("nn"): operator
    for operator in operators_in(map(read_table, sorted(ROOT.glob(f"{TABLES}/*/*.table"))))
}
CHIPS = {
    "A3": "Ascend910_9391",
    "A2": "Ascend910B3",
    "310B": "Ascend310B1",
    "310P": "Ascend310P3",
    "910": "Ascend910A",
}
_SHORT_NAMES = "bool i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 c64 c128".split()  # noqa: SIM905
DTYPES = dict(zip(_SHORT_NAMES, EVERY_DTYPE, strict=True))
WAY_OUT = "BELAY_CHIP_RULES=warn"


@dataclass(frozen=True)
class Spec:
    """A tensor. For a list it is each of `members`, and for a scalar only the dtype counts."""

    dtype: DType | int = ACL_STRING
    shape: tuple = (1,)
    format: str = "ND"
    members: int = 1


class PhaseOne:
    def __init__(self, acl, handles):
        self._acl, self._handles = acl, handles
        self._handle = cache(self._handle)

    def _tensor(self, spec):
        return self._acl.tensor(None, spec.dtype, spec.shape, format=spec.format)

    def _handle(self, translator, value):
        acl = self._acl
        if translator == "tensor":
            handle = self._tensor(value)
        elif translator == "list":
            specs = value if isinstance(value, tuple) else [value] * value.members
            handle = acl.tensor_list(list(map(self._tensor, specs)))
        elif translator == "scalar":
            handle = acl.scalar(1, value.dtype)
        elif translator == "scalars":
            handle = acl.scalar_list([acl.scalar(1, F32) for _ in range(value.members)])
        else:
            create = {"ints": acl.int_array, "flags": acl.bool_array, "floats": acl.float_array}
            handle = create[translator](value)
        self._handles.callback(acl.destroy, handle)
        return handle

    def _marshal(self, argument, value):
        translator = argument.kind.translator
        if translator == "dtype":
            return getattr(value.dtype, "code", value.dtype) if value else 0
        if translator:
            return None if value is None else self._handle(translator, value)
        return value or (b"" if argument.kind.c_type.endswith("*") else 0)

    def refusal(self, name, values):
        """Returns the AclError, or None. A missing argument is null or 0."""
        arguments = [self._marshal(a, values.get(a.name)) for a in OPERATORS[name].arguments]
        try:
            # With nowhere to put the executor, a call that passes every check leaves none behind.
            size = ctypes.byref(ctypes.c_uint64())
            self._acl.call(f"{c_name(name)}GetWorkspaceSize", *arguments, size, None)
        except AclError as error:
            passed = error.code == NULL_POINTER and ": executor " in error.message
            return None if passed else error
        raise AssertionError("a null executor was accepted")


@contextmanager
def phase_one(acl, line, chip_rules="enforce"):
    with acl.session(soc=CHIPS[line], chip_rules=chip_rules), ExitStack() as handles:
        yield PhaseOne(acl, handles)
