"""The arguments column of a row."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from .errors import Place, TableError


@dataclass(frozen=True)
class Kind:
    c_type: str
    translator: str = ""  # bl_call_TRANSLATOR reads it; a C value needs none
    translated_type: str = ""
    role: str = "0"  # a bl_role, for tensors

    @property
    def is_written(self) -> bool:
        return self.role in ("BL_OUTPUT", "BL_INPUT_OUTPUT")

    @property
    def is_list(self) -> bool:
        return self.translated_type == "bl_tensor_list"

    def as_const(self, is_const: bool) -> Kind:
        return replace(self, c_type="const " * is_const + self.c_type.removeprefix("const "))

    @property
    def has_dtype(self) -> bool:
        return self.translated_type in ("bl_tensor", "bl_tensor_list", "bl_dtype")


_C_VALUES = ("bool", "int", "int8_t", "int32_t", "int64_t", "uint64_t", "float", "double")
KINDS = {
    "in": Kind("const aclTensor *", "tensor", "bl_tensor", "BL_INPUT"),
    "out": Kind("aclTensor *", "tensor", "bl_tensor", "BL_OUTPUT"),
    "inout": Kind("aclTensor *", "tensor", "bl_tensor", "BL_INPUT_OUTPUT"),
    "list": Kind("const aclTensorList *", "list", "bl_tensor_list", "BL_INPUT"),
    "outlist": Kind("const aclTensorList *", "list", "bl_tensor_list", "BL_OUTPUT"),
    "inoutlist": Kind("const aclTensorList *", "list", "bl_tensor_list", "BL_INPUT_OUTPUT"),
    "scalar": Kind("const aclScalar *", "scalar", "bl_tensor"),
    "scalars": Kind("const aclScalarList *", "scalars", "bl_tensor_list"),
    "ints": Kind("const aclIntArray *", "ints", "bl_ints"),
    "bools": Kind("const aclBoolArray *", "flags", "bl_flags"),
    "floats": Kind("const aclFloatArray *", "floats", "bl_floats"),
    "dtype": Kind("aclDataType ", "dtype", "bl_dtype"),
    "string": Kind("char *"),
    **{name: Kind(f"{name} ") for name in _C_VALUES},
}


@dataclass(frozen=True)
class Argument:
    kind: Kind
    name: str  # in the row
    public_name: str  # in the header and in messages
    dtypes: str  # the name of a set
    is_optional: bool
    is_ignored: bool
    is_image: bool

    @property
    def must_be_null(self) -> bool:
        return self.dtypes == "none"


_ARGUMENT = re.compile(
    r"((?:(?:ignored|image|const|mutable) )*)(\w+)(\?)? ([A-Za-z]\w*)(?::(\w+))?"
)


def parse_argument(text: str, row_dtypes: str, place: Place) -> Argument:
    match = _ARGUMENT.fullmatch(text)
    if not match:
        raise TableError(place, f"'{text}' is no argument; write '[marks] kind[?] name[:set]'")
    marks, (kind_name, optional, name, dtypes) = match[1].split(), match.groups()[1:]
    if kind_name not in KINDS:
        raise TableError(place, f"{name} has the kind '{kind_name}'; use one of {', '.join(KINDS)}")
    kind = KINDS[kind_name]
    if (optional or dtypes) and not kind.translator:
        raise TableError(place, f"{name} is a C value, so it takes neither '?' nor a set of dtypes")
    if "image" in marks and kind.translator != "tensor":
        raise TableError(place, f"{name} is no tensor, so it cannot be an image")
    if "const" in marks or "mutable" in marks:
        kind = kind.as_const("const" in marks)
    dtypes = dtypes or ("real" if kind_name in ("scalar", "scalars") else row_dtypes)
    return Argument(kind, name, name, dtypes, bool(optional), "ignored" in marks, "image" in marks)
