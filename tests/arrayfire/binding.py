"""ArrayFire's C functions on NumPy arrays. Axis d of one is dimension d of the other."""

import ctypes
from ctypes import byref, c_bool, c_char_p, c_double, c_int, c_longlong, c_void_p

import numpy as np

# In the order of af_dtype.
CODES = ["f4", "c8", "f8", "c16", "?", "i4", "u4", "u1", "i8", "u8", "i2", "u2", "f2", "i1"]
DTYPES = [np.dtype(code) for code in CODES]
BACKEND_CODES = {"cpu": 1, "cuda": 2, "opencl": 4}


class AfError(Exception):
    def __init__(self, code, message):
        super().__init__(f"{code}: {message}")


class Seq(ctypes.Structure):
    _fields_ = (("begin", c_double), ("end", c_double), ("step", c_double))


class Choice(ctypes.Union):
    _fields_ = (("arr", c_void_p), ("seq", Seq))


class Index(ctypes.Structure):
    _fields_ = (("idx", Choice), ("is_seq", c_bool), ("is_batch", c_bool))


def four(shape):
    return (*shape, 1, 1, 1, 1)[:4]


def dims(shape):
    """The arguments `ndims` and `dims`."""
    return len(shape), (c_longlong * len(shape))(*shape)


def code(dtype):
    return DTYPES.index(np.dtype(dtype))


class Array:
    def __init__(self, af, handle):
        self.af, self._as_parameter_ = af, handle

    def __del__(self):
        self.af.call("release_array", self)

    def numpy(self):
        lengths, dtype = [c_longlong() for _ in range(4)], c_int()
        self.af.call("get_dims", *map(byref, lengths), self)
        self.af.call("get_type", byref(dtype), self)
        values = np.empty([length.value for length in lengths], DTYPES[dtype.value], order="F")
        self.af.call("get_data_ptr", values.ctypes, self)
        return values


class ArrayFire:
    def __init__(self, toolkit):
        self.library = ctypes.CDLL(str(toolkit / "lib64/libaf.so.3"))

    def call(self, name, *arguments):
        if error := getattr(self.library, f"af_{name}")(*arguments):
            message = c_char_p()
            self.library.af_get_last_error(byref(message), None)
            text = message.value.decode()
            self.library.af_free_host(message)
            raise AfError(error, text)

    def __call__(self, name, *arguments):
        """Calls a function that makes an array. NumPy arguments are uploaded."""
        handle = c_void_p()
        uploaded = [self.array(x) if isinstance(x, np.ndarray) else x for x in arguments]
        self.call(name, byref(handle), *uploaded)
        return Array(self, handle)

    def array(self, values):
        data = np.asfortranarray(values)
        return self("create_array", data.ctypes, *dims(data.shape), code(data.dtype))

    def strided(self, values):
        """The same values as a view that is offset, reversed, gapped and transposed."""
        values = values.reshape(four(values.shape))
        spread = np.zeros((*values.shape[:3], 2 * values.shape[3] + 1), values.dtype)
        spread[::-1, :, :, 1::2] = values
        turned = self("reorder", spread.transpose(), 3, 2, 1, 0)
        picks = [(-1, 0, -1), (1, 1, 0), (1, 1, 0), (1, -1, 2)]
        return self("index_gen", turned, *self.indices(picks))

    def indices(self, picks):
        """The arguments `ndims` and `indices`, for (begin, end, step) tuples and arrays."""
        raw = (Index * len(picks))()
        raw.arrays = [self.array(x) if isinstance(x, np.ndarray) else x for x in picks]
        for index, pick in zip(raw, raw.arrays, strict=True):
            index.is_seq = isinstance(pick, tuple)
            if index.is_seq:
                index.idx.seq = Seq(*pick)
            else:
                index.idx.arr = pick._as_parameter_
        return c_longlong(len(picks)), raw

    def assign(self, array, picks, value):
        self.call("assign_gen", byref(array._as_parameter_), array, *self.indices(picks), value)

    def whole(self, name, array):
        real, imaginary = c_double(), c_double()
        self.call(f"{name}_all", byref(real), byref(imaginary), array)
        return complex(real.value, imaginary.value)
