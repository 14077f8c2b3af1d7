"""Gives Belay a copy, in its own device memory, of each of PyTorch's tensors."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from support.acl import Handle
from workbench import Workbench, dtype_of

CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_MEMORYTYPE_DEVICE = 2, 2


def _bytes_of(tensor: torch.Tensor) -> torch.Tensor:
    return torch.empty(0, dtype=torch.uint8, device=tensor.device).set_(tensor.untyped_storage())


class MirrorBench(Workbench):
    """PyTorch works on the GPU if Belay's back end is cuda, and otherwise on the CPU."""

    def __init__(self, prefix: Path, backend: str) -> None:
        super().__init__(prefix)
        self.driver = ctypes.CDLL("libcuda.so.1") if backend == "cuda" else None
        self.device = "cuda" if self.driver else "cpu"
        self._mirrors: dict[int, int] = {}  # the address of a storage -> that of its copy

    @contextmanager
    def case(self) -> Iterator[None]:
        """Everything made inside is freed at the end."""
        torch.manual_seed(0)
        self._mirrors.clear()
        with self._resources:
            yield

    def synchronise_torch(self) -> None:
        if self.driver:
            torch.cuda.synchronize()

    def empty(self, *shape: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
        return torch.zeros(shape, dtype=dtype, device=self.device)

    def random(self, *shape: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
        if dtype.is_floating_point:
            return self.empty(*shape, dtype=dtype).normal_()
        return self.empty(*shape, dtype=dtype).random_(0, 2 if dtype == torch.bool else 100)

    def _is_cuda_memory(self, address: int) -> bool:
        kind = ctypes.c_uint()
        if self.driver:
            attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE
            self.driver.cuPointerGetAttribute(
                ctypes.byref(kind), attribute, ctypes.c_uint64(address)
            )
        return kind.value == CU_MEMORYTYPE_DEVICE

    def _copy_on_gpu(self, target: int, source: int, size: int) -> None:
        assert self.driver
        self.synchronise_torch()
        if code := self.driver.cuMemcpyDtoD_v2(*map(ctypes.c_uint64, (target, source, size))):
            raise RuntimeError(f"cuMemcpyDtoD returned {code}")
        self.synchronise_torch()

    def describe(self, tensor: torch.Tensor) -> Handle:
        """The copy is taken when a storage is first described."""
        data = _bytes_of(tensor)
        if data.data_ptr() not in self._mirrors:
            address = self._mirrors[data.data_ptr()] = self.acl.malloc(len(data))
            self._resources.callback(self.acl.free, address)
            if self._is_cuda_memory(address):
                self._copy_on_gpu(address, data.data_ptr(), len(data))
            else:
                self.acl.upload(address, data.cpu().numpy())
        view = (tensor.shape, tensor.stride(), int(tensor.storage_offset()))
        return self.acl.tensor(self._mirrors[data.data_ptr()], dtype_of(tensor), *view)

    def fetch(self, tensor: torch.Tensor) -> None:
        """Overwrites a tensor's storage with Belay's copy of it."""
        data = _bytes_of(tensor)
        address = self._mirrors[data.data_ptr()]
        if self._is_cuda_memory(address):
            self._copy_on_gpu(data.data_ptr(), address, len(data))
        else:
            data.copy_(torch.from_numpy(self.acl.download(address, len(data))))
