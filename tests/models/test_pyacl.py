"""What pyACL adds to the C functions."""

import sys

import numpy as np
import pytest

from .graphs import NEGATE

PROGRAM = """
import acl, sys
from acl.rt import malloc
acl.init()
acl.rt.set_device(0)
model, code = acl.mdl.load_from_file(sys.argv[1])
data, _ = acl.mdl.add_dataset_buffer(acl.mdl.create_dataset(), acl.create_data_buffer(0, 12))
print(code, acl.mdl.execute(model, data, data))
acl.app_log(3, "100%s")
"""


def test_a_finding_names_the_python_line(run, prefix, convert, tmp_path):
    """This Python is not on the PATH, and its ONNX Runtime is found all the same."""
    (tmp_path / "app.py").write_text(PROGRAM)
    command = [prefix / "bin/belay", "run", "--check", sys.executable, "app.py", convert(NEGATE)]
    result = run(*command, status=66, env={"PATH": "/absent"})
    assert result.stdout == "0 100017\n"
    assert result.stderr.splitlines()[:2] == [
        "belay: error: out-of-bounds: aclmdlExecute: input 0 'x' (float32 [4]) needs 16 bytes, "
        "but its buffer has 12",
        "  called at app.py:8 (<module>)",
    ]
    (log,) = tmp_path.glob("ascend/log/debug/plog/*")
    assert 'app.py:9: "100%s"' in log.read_text()


def test_memory_goes_there_and_back(pyacl, device):
    array = np.arange(6, dtype=np.int16).reshape(2, 3).T
    with pytest.warns(UserWarning, match="not contiguous"):
        pyacl.util.numpy_to_ptr(array)
    source, dense = pyacl.util.numpy_contiguous_to_ptr(array)
    (there, _), (back, _) = pyacl.rt.malloc(np.int64(12), 0), pyacl.rt.malloc_host(12)
    assert pyacl.rt.memcpy(there, 12, source, 12, 1) == pyacl.rt.memcpy(back, 12, there, 12, 2) == 0
    assert pyacl.util.ptr_to_bytes(back, 12) == dense.tobytes()
    assert pyacl.util.ptr_to_numpy(back, (3, 2), 3).tolist() == array.tolist()
    assert pyacl.rt.free(there) == pyacl.rt.free_host(back) == 0


def test_a_callback_runs_on_the_subscribed_thread(pyacl, device):
    heard, (context, _), (stream, _) = [], pyacl.rt.get_context(), pyacl.rt.create_stream()

    def serve(arguments):
        pyacl.rt.set_context(arguments[0])
        while not heard:
            pyacl.rt.process_report(10)

    thread, _ = pyacl.util.start_thread(serve, [context])
    assert pyacl.rt.subscribe_report(thread, stream) == 0
    assert pyacl.rt.launch_callback(heard.append, [1, "two"], 1, stream) == 0
    assert pyacl.rt.synchronize_stream(stream) == pyacl.util.stop_thread(thread) == 0
    assert heard == [[1, "two"]]


def test_what_c_cannot_take_raises(pyacl):
    with pytest.raises(TypeError, match="aclrtMalloc takes 2 arguments"):
        pyacl.rt.malloc(1)
    with pytest.raises(TypeError):
        pyacl.rt.malloc(1.5, 0)
    with pytest.raises(OverflowError):
        pyacl.rt.set_device(1 << 32)
    with pytest.raises(AttributeError, match=r"Belay has no acl\.media"):
        _ = pyacl.media
