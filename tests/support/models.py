"""Converts ONNX models with Belay's `atc`, and runs them through its pyACL, in this process."""

import importlib
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest import mock

import numpy as np

from support.acl import DEVICE_TO_HOST, HOST_TO_DEVICE

DTYPES = {0: "f4", 1: "f2", 2: "i1", 3: "i4", 4: "u1", 9: "i8", 11: "f8", 12: "?"}


def toolkit_module(toolkit: Path, name: str) -> ModuleType:
    folders = [str(toolkit / "python/site-packages"), str(toolkit / "tools")]
    with mock.patch.object(sys, "path", folders + sys.path):
        return importlib.import_module(name)


def convert(toolkit: Path, onnx_path: Path, *flags: str) -> Path:
    """The command's own start-up would take longer than most conversions."""
    usual = ["--framework=5", "--soc_version=Ascend310P3", f"--output={onnx_path.with_suffix('')}"]
    words = [f"--model={onnx_path}", *usual, *flags]
    options = toolkit_module(toolkit, "belay_atc.options").parse(words)
    return Path(toolkit_module(toolkit, "belay_atc.convert").convert(options))


class Model:
    """A loaded model, with a dataset of inputs and one of outputs."""

    def __init__(self, acl: ModuleType, cleanup: ExitStack, model_id: int) -> None:
        self.acl, self.cleanup, self.id = acl, cleanup, model_id
        self.desc = acl.mdl.create_desc()
        cleanup.callback(acl.mdl.destroy_desc, self.desc)
        self.ok(acl.mdl.get_desc(self.desc, model_id))
        self.inputs = self.outputs = 0

    def ok(self, result: Any) -> Any:
        """Asserts a call's code, and returns its first output."""
        *values, code = result if isinstance(result, tuple) else (None, result)
        assert code == 0, self.acl.get_recent_err_msg()
        return values[0]

    def ask(self, side: str, getter: str) -> list[Any]:
        """Such as ask("input", "size_by_index"), for each of them."""
        count = getattr(self.acl.mdl, f"get_num_{side.removeprefix('cur_')}s")(self.desc)
        call = getattr(self.acl.mdl, f"get_{side}_{getter}")
        answers = [call(self.desc, index) for index in range(count)]
        return [self.ok(each)["dims"] for each in answers] if getter == "dims" else answers

    def allocate(self, size: int) -> int:
        address = int(self.ok(self.acl.rt.malloc(max(size, 1), 0)))
        self.cleanup.callback(self.acl.rt.free, address)
        return address

    def dataset(self, buffers: Sequence[tuple[int, int]]) -> int:
        dataset = int(self.acl.mdl.create_dataset())
        self.cleanup.callback(self.acl.mdl.destroy_dataset, dataset)
        for address, size in buffers:
            buffer = self.acl.create_data_buffer(address, size)
            self.cleanup.callback(self.acl.destroy_data_buffer, buffer)
            self.ok(self.acl.mdl.add_dataset_buffer(dataset, buffer))
        return dataset

    def upload(self, array: Any) -> tuple[int, int]:
        data, address = array.tobytes(), self.allocate(array.nbytes)
        source = self.acl.util.bytes_to_ptr(data)
        self.ok(self.acl.rt.memcpy(address, len(data), source, len(data), HOST_TO_DEVICE))
        return address, len(data)

    def feed(self, *arrays: Any, output_sizes: Sequence[int] = ()) -> "Model":
        """Adds the buffer for the choice of a gear, if the model has gears."""
        rest = self.ask("input", "size_by_index")[len(arrays) :]
        spare = [(self.allocate(size), size) for size in rest]
        self.inputs = self.dataset([*map(self.upload, arrays), *spare])
        sizes = output_sizes or self.ask("output", "size_by_index")
        self.outputs = self.dataset([(self.allocate(size), size) for size in sizes])
        return self

    def set_shape(self, index: int, shape: Sequence[int]) -> None:
        desc = self.acl.create_tensor_desc(0, shape, 2)
        self.cleanup.callback(self.acl.destroy_tensor_desc, desc)
        self.ok(self.acl.mdl.set_dataset_tensor_desc(self.inputs, desc, index))

    def execute(self) -> int:
        return int(self.acl.mdl.execute(self.id, self.inputs, self.outputs))

    def results(self) -> list[Any]:
        acl, arrays = self.acl, []
        for index in range(acl.mdl.get_dataset_num_buffers(self.outputs)):
            desc = acl.mdl.get_dataset_tensor_desc(self.outputs, index)
            rank, size = acl.get_tensor_desc_num_dims(desc), acl.get_tensor_desc_size(desc)
            shape = [acl.get_tensor_desc_dim(desc, axis) for axis in range(rank)]
            array = np.empty(shape, DTYPES[acl.get_tensor_desc_type(desc)])
            address = acl.get_data_buffer_addr(acl.mdl.get_dataset_buffer(self.outputs, index))
            self.ok(acl.rt.memcpy(array.ctypes.data, array.nbytes, address, size, DEVICE_TO_HOST))
            arrays.append(array)
        return arrays

    def run(self) -> list[Any]:
        self.ok(self.execute())
        return self.results()


@contextmanager
def loaded(acl: ModuleType, path: Path) -> Iterator[Model]:
    with ExitStack() as cleanup:
        model_id, code = acl.mdl.load_from_file(path)
        assert code == 0, acl.get_recent_err_msg()
        cleanup.callback(acl.mdl.unload, model_id)
        yield Model(acl, cleanup, model_id)
