"""Runs cases through aclopCompileAndExecute, with arguments named as in compiled.table."""

import ctypes
from contextlib import ExitStack
from ctypes import c_float, c_int64, c_size_t, c_void_p
from dataclasses import dataclass
from math import prod

from operator_generator.compiled import read_compiled
from operator_generator.project import COMPILED_TABLE

from .case import build_case
from .phase_one import ROOT

OPERATORS = {each.row.name: each for each in read_compiled(ROOT / COMPILED_TABLE)}
ACL_ND, ACL_INT64, ACL_UNDEFINED, ON_THE_HOST = 2, 9, -1, 1


@dataclass
class Described:
    address: int | None
    code: int
    shape: tuple
    size: int
    is_on_host: bool = False


def compiled_case(name, answers, **arguments):
    """What is not given is absent. `answers` are those of the outputs, in order."""
    listed = [arguments.pop(each.name, None) for each in OPERATORS[name].row.arguments]
    assert not arguments
    return build_case(name, listed, answers=answers)


class Compiler:
    """Takes the place of an Acl, and passes on what it does not define."""

    def __init__(self, acl, toolkit):
        self._acl = acl
        self._library = ctypes.CDLL(str(toolkit / "lib64/libacl_op_compiler.so"))
        for name in ("aclCreateTensorDesc", "aclCreateDataBuffer", "aclopCreateAttr"):
            getattr(self._library, name).restype = c_void_p
        acl.functions["aclopCompileAndExecute"] = self._library.aclopCompileAndExecute
        self.signatures = {name: each.row.arguments for name, each in OPERATORS.items()}

    def __getattr__(self, name):
        return getattr(self._acl, name)

    def tensor(self, address, dtype, shape, *_layout):
        return Described(address, dtype.code, shape, prod(shape) * dtype.size)

    def int_array(self, values):
        return values

    def destroy(self, _handle):
        pass

    def view_shape(self, tensor):
        return tensor.shape

    def _handles(self, tensors, stack):
        """The count, the descriptions and the buffers."""
        descriptions, buffers = [], []
        for each in tensors:
            dims = (c_int64 * len(each.shape))(*each.shape)
            made = c_void_p(self._library.aclCreateTensorDesc(each.code, len(dims), dims, ACL_ND))
            stack.callback(self._library.aclDestroyTensorDesc, made)
            assert self._library.aclSetTensorPlaceMent(made, ON_THE_HOST * each.is_on_host) == 0
            memory = c_void_p(each.address), c_size_t(each.size)
            buffers.append(c_void_p(self._library.aclCreateDataBuffer(*memory)))
            stack.callback(self._library.aclDestroyDataBuffer, buffers[-1])
            descriptions.append(made)
        array = c_void_p * len(tensors)
        return len(tensors), array(*descriptions), array(*buffers)

    def _set(self, handle, name, value):
        if isinstance(value, tuple):
            kind, values = "ListInt", (len(value), (c_int64 * len(value))(*value))
        else:
            kinds = {
                bool: ("Bool", int),
                int: ("Int", c_int64),
                float: ("Float", c_float),
                str: ("String", str.encode),
            }
            kind, convert = kinds[type(value)]
            values = (convert(value),)
        assert getattr(self._library, f"aclopSetAttr{kind}")(handle, name.encode(), *values) == 0

    def execute(self, name, inputs, outputs, attributes):
        with ExitStack() as stack:
            handle = c_void_p(self._library.aclopCreateAttr())
            stack.callback(self._library.aclopDestroyAttr, handle)
            for item in attributes:
                self._set(handle, *item)
            tensors = *self._handles(inputs, stack), *self._handles(outputs, stack)
            options = 0, 0, None, self._acl.stream
            self._acl.call("aclopCompileAndExecute", name.encode(), *tensors, handle, *options)

    def launch(self, name, *arguments):
        tensors, attributes, alive = {"INPUT": [], "OUTPUT": []}, [], []
        for slot, value in zip(OPERATORS[name].slots, arguments, strict=True):
            if slot.kind == "HOST_INTS":
                alive.append(array := (c_int64 * len(value))(*value))
                described = ctypes.addressof(array), ACL_INT64, (len(value),), ctypes.sizeof(array)
                tensors["INPUT"].append(Described(*described, is_on_host=True))
            elif slot.kind != "ATTRIBUTE":
                tensors[slot.kind].append(value or Described(None, ACL_UNDEFINED, (), 0))
            elif value is not None:
                attributes.append((slot.argument.name, value))
        self.execute(name, *tensors.values(), attributes)
