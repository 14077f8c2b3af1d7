"""Compiled models: loading, describing and running them."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import importlib.util
import os
from pathlib import Path
from typing import Any, NoReturn

from ._binding import (
    OUT_SIZE,
    OUT_UINT,
    POINTER,
    SIZE,
    TEXT,
    UINT,
    Function,
    In,
    Out,
    absent,
    bind,
)

_MOST = 128  # characters of a name, dims and gears


class _Dims(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char * _MOST),
        ("count", ctypes.c_size_t),
        ("dims", ctypes.c_int64 * _MOST),
    )

    def as_dict(self) -> dict[str, Any]:
        dims = self.dims[: self.count]
        return {"name": os.fsdecode(self.name), "dimCount": self.count, "dims": dims}

    @classmethod
    def of(cls, given: dict[str, Any]) -> _Dims:
        return cls(b"", given["dimCount"], tuple(given["dims"]))


class _Batches(ctypes.Structure):
    _fields_ = (("count", ctypes.c_size_t), ("sizes", ctypes.c_uint64 * _MOST))

    def as_dict(self) -> dict[str, Any]:
        return {"batchCount": self.count, "batch": self.sizes[: self.count]}


class _ImageSizes(ctypes.Structure):
    _fields_ = (("count", ctypes.c_size_t), ("sizes", ctypes.c_uint64 * 2 * _MOST))

    def as_dict(self) -> dict[str, Any]:
        return {"hwCount": self.count, "hw": [list(pair) for pair in self.sizes[: self.count]]}


_OUT_DIMS = Out(_Dims, _Dims.as_dict)


@functools.cache
def _offer_onnx_runtime() -> None:
    """Belay prefers a library that is loaded already, and this Python may not be the PATH's."""
    package = importlib.util.find_spec("onnxruntime")
    for folder in (package and package.submodule_search_locations) or ():
        for library in Path(folder).glob("capi/libonnxruntime.so.*"):
            os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
            with contextlib.suppress(OSError):  # the load then looks further, or explains
                ctypes.CDLL(str(library))
                return


def _loader(name: str, *parameters: In | Out) -> Function:
    call = bind(name, *parameters)

    def load(*arguments: Any) -> Any:
        _offer_onnx_runtime()
        return call(*arguments)

    return load


_LENT = POINTER, SIZE, POINTER, SIZE
load_from_file = _loader("aclmdlLoadFromFile", TEXT, OUT_UINT)
load_from_mem = _loader("aclmdlLoadFromMem", POINTER, SIZE, OUT_UINT)
load_from_file_with_mem = _loader("aclmdlLoadFromFileWithMem", TEXT, OUT_UINT, *_LENT)
load_from_mem_with_mem = _loader("aclmdlLoadFromMemWithMem", POINTER, SIZE, OUT_UINT, *_LENT)
query_size = bind("aclmdlQuerySize", TEXT, OUT_SIZE, OUT_SIZE)
query_size_from_mem = bind("aclmdlQuerySizeFromMem", POINTER, SIZE, OUT_SIZE, OUT_SIZE)
unload = bind("aclmdlUnload", UINT)

create_desc = bind("aclmdlCreateDesc", result=ctypes.c_size_t)
destroy_desc = bind("aclmdlDestroyDesc", POINTER)
get_desc = bind("aclmdlGetDesc", POINTER, UINT)
get_num_inputs = bind("aclmdlGetNumInputs", POINTER, result=ctypes.c_size_t)
get_num_outputs = bind("aclmdlGetNumOutputs", POINTER, result=ctypes.c_size_t)
get_input_size_by_index = bind("aclmdlGetInputSizeByIndex", POINTER, SIZE, result=ctypes.c_size_t)
get_output_size_by_index = bind("aclmdlGetOutputSizeByIndex", POINTER, SIZE, result=ctypes.c_size_t)
get_input_name_by_index = bind("aclmdlGetInputNameByIndex", POINTER, SIZE, result=ctypes.c_char_p)
get_output_name_by_index = bind("aclmdlGetOutputNameByIndex", POINTER, SIZE, result=ctypes.c_char_p)
get_input_index_by_name = bind("aclmdlGetInputIndexByName", POINTER, TEXT, OUT_SIZE)
get_output_index_by_name = bind("aclmdlGetOutputIndexByName", POINTER, TEXT, OUT_SIZE)
get_input_data_type = bind("aclmdlGetInputDataType", POINTER, SIZE)
get_output_data_type = bind("aclmdlGetOutputDataType", POINTER, SIZE)
get_input_format = bind("aclmdlGetInputFormat", POINTER, SIZE)
get_output_format = bind("aclmdlGetOutputFormat", POINTER, SIZE)
get_input_dims = bind("aclmdlGetInputDims", POINTER, SIZE, _OUT_DIMS)
get_output_dims = bind("aclmdlGetOutputDims", POINTER, SIZE, _OUT_DIMS)
get_cur_output_dims = bind("aclmdlGetCurOutputDims", POINTER, SIZE, _OUT_DIMS)
get_dynamic_batch = bind("aclmdlGetDynamicBatch", POINTER, Out(_Batches, _Batches.as_dict))
get_dynamic_hw = bind("aclmdlGetDynamicHW", POINTER, SIZE, Out(_ImageSizes, _ImageSizes.as_dict))
get_input_dynamic_gear_count = bind("aclmdlGetInputDynamicGearCount", POINTER, SIZE, OUT_SIZE)
_get_gears = bind("aclmdlGetInputDynamicDims", POINTER, SIZE, Out(_Dims * _MOST, list), SIZE)

create_dataset = bind("aclmdlCreateDataset", result=ctypes.c_size_t)
destroy_dataset = bind("aclmdlDestroyDataset", POINTER)
get_dataset_num_buffers = bind("aclmdlGetDatasetNumBuffers", POINTER, result=ctypes.c_size_t)
get_dataset_buffer = bind("aclmdlGetDatasetBuffer", POINTER, SIZE, result=ctypes.c_size_t)
get_dataset_tensor_desc = bind("aclmdlGetDatasetTensorDesc", POINTER, SIZE, result=ctypes.c_size_t)
_add_dataset_buffer = bind("aclmdlAddDatasetBuffer", POINTER, POINTER)
_set_dataset_tensor_desc = bind("aclmdlSetDatasetTensorDesc", POINTER, POINTER, SIZE)

set_dynamic_batch_size = bind("aclmdlSetDynamicBatchSize", UINT, POINTER, SIZE, SIZE)
set_dynamic_hw_size = bind("aclmdlSetDynamicHWSize", UINT, POINTER, SIZE, SIZE, SIZE)
set_input_dynamic_dims = bind(
    "aclmdlSetInputDynamicDims", UINT, POINTER, SIZE, In(ctypes.POINTER(_Dims), _Dims.of)
)
execute = bind("aclmdlExecute", UINT, POINTER, POINTER)
execute_async = bind("aclmdlExecuteAsync", UINT, POINTER, POINTER, POINTER)


def get_input_dynamic_dims(
    model_desc: int, index: int, gear_count: int
) -> tuple[list[dict[str, Any]], int]:
    gears, code = _get_gears(model_desc, index, gear_count)
    return [gear.as_dict() for gear in gears if gear.count > 0], code


def add_dataset_buffer(dataset: int, data_buffer: int) -> tuple[int, int]:
    return dataset, _add_dataset_buffer(dataset, data_buffer)


def set_dataset_tensor_desc(dataset: int, tensor_desc: int, index: int) -> tuple[int, int]:
    return dataset, _set_dataset_tensor_desc(dataset, tensor_desc, index)


def __getattr__(name: str) -> NoReturn:
    absent(__name__, name)
