"""pyACL: AscendCL for Python, as Belay implements it."""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from . import mdl as mdl
from . import rt as rt
from . import util as util
from ._binding import INT, POINTER, SIZE, TEXT, UINT, In, Out, absent, bind

_init = bind("aclInit", TEXT)
_app_log = bind("aclAppLog", INT, TEXT, TEXT, UINT, TEXT, TEXT, result=None)
_DIMS = In(ctypes.POINTER(ctypes.c_int64), lambda dims: (ctypes.c_int64 * len(dims))(*dims))
_create_tensor_desc = bind("aclCreateTensorDesc", INT, INT, _DIMS, INT, result=ctypes.c_size_t)


def init(config_path: str | os.PathLike[str] | None = None) -> int:
    return int(_init(config_path))


def app_log(log_level: int, message: str) -> None:
    caller = sys._getframe(1)
    code = caller.f_code
    _app_log(log_level, code.co_name, code.co_filename, caller.f_lineno, "%s", message)


def create_tensor_desc(data_type: int, dims: Sequence[int], tensor_format: int) -> int:
    return int(_create_tensor_desc(data_type, len(dims), dims, tensor_format))


finalize = bind("aclFinalize")
get_soc_name = bind("aclrtGetSocName", result=ctypes.c_char_p)
get_recent_err_msg = bind("aclGetRecentErrMsg", result=ctypes.c_char_p)
data_type_size = bind("aclDataTypeSize", INT, result=ctypes.c_size_t)

create_data_buffer = bind("aclCreateDataBuffer", POINTER, SIZE, result=ctypes.c_size_t)
destroy_data_buffer = bind("aclDestroyDataBuffer", POINTER)
get_data_buffer_addr = bind("aclGetDataBufferAddr", POINTER, result=ctypes.c_size_t)
update_data_buffer = bind("aclUpdateDataBuffer", POINTER, POINTER, SIZE)
get_data_buffer_size = bind("aclGetDataBufferSize", POINTER, result=ctypes.c_uint32)
get_data_buffer_size_v2 = bind("aclGetDataBufferSizeV2", POINTER, result=ctypes.c_size_t)

destroy_tensor_desc = bind("aclDestroyTensorDesc", POINTER, result=None)
get_tensor_desc_type = bind("aclGetTensorDescType", POINTER)
get_tensor_desc_format = bind("aclGetTensorDescFormat", POINTER)
get_tensor_desc_num_dims = bind("aclGetTensorDescNumDims", POINTER, result=ctypes.c_size_t)
get_tensor_desc_size = bind("aclGetTensorDescSize", POINTER, result=ctypes.c_size_t)
get_tensor_desc_element_count = bind(
    "aclGetTensorDescElementCount", POINTER, result=ctypes.c_size_t
)
get_tensor_desc_dim = bind("aclGetTensorDescDim", POINTER, SIZE, result=ctypes.c_int64)
get_tensor_desc_dim_v2 = bind("aclGetTensorDescDimV2", POINTER, SIZE, Out(ctypes.c_int64))


def __getattr__(name: str) -> NoReturn:
    absent(__name__, name)
