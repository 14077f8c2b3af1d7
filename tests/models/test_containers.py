"""Files that are not as `atc` wrote them."""

import json
import os
import struct
import zlib

import numpy as np
import pytest
from support import models

from .graphs import NEGATE, parse, random


def pack(manifest, graph):
    """Version 1 of the format, as the manual gives it."""
    text = json.dumps(manifest).encode()
    sizes = len(text), len(graph), 0
    return struct.pack("<8s5I", b"BELAY.OM", 1, zlib.crc32(text + graph), *sizes) + text + graph


def manifest_of(input_length=4, output_length=4, output_type="float32"):
    def tensor(name, dtype, length):
        return {
            "name": name,
            "value": name,
            "type": dtype,
            "format": 2,
            "shape": [length],
            "size": 16,
        }

    return {
        "soc": "Ascend310",
        "inputs": [tensor("x", "float32", input_length)],
        "outputs": [tensor("y", output_type, output_length)],
        "gear_kind": "none",
        "gears": [{"key": [], "shapes": [[input_length], [output_length]]}],
        "largest_gear": 0,
        "probes": [],
    }


GRAPH = parse(NEGATE).SerializeToString()
SOUND = pack(manifest_of(), GRAPH)


def test_version_1_runs(pyacl, device, tmp_path):
    (tmp_path / "m.om").write_bytes(SOUND)
    with models.loaded(pyacl, tmp_path / "m.om") as model:
        assert model.feed(np.float32([1, 2, 3, 4])).run()[0].tolist() == [-1, -2, -3, -4]


@pytest.mark.parametrize(
    ("contents", "code", "message"),
    [
        (b"IMOD" + bytes(300), 100013, "from the vendor's converter"),
        (GRAPH, 100013, "no compiled model"),
        (b"", 100013, "no compiled model"),
        (SOUND[:10], 100015, "it has 10 bytes"),
        (SOUND[:-1], 100015, f"should have {len(SOUND)}"),
        (SOUND + b"\n", 100015, f"should have {len(SOUND)}"),
        (SOUND[:-1] + b"?", 100013, "checksum"),
        (SOUND[:8] + b"\2" + SOUND[9:], 100013, "version 2"),
        (SOUND[:20] + b"\xff" * 4 + SOUND[24:], 100015, "too large"),
        (pack(manifest_of(input_length=2**62), GRAPH), 100013, "bad shape of an input"),
        (pack(manifest_of(), GRAPH[:-1]), 100013, "its graph is malformed"),
        (pack(manifest_of(), GRAPH.replace(b"Neg", b"Nag")), 100012, "ONNX Runtime cannot load"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_model_is_refused(pyacl, device, tmp_path, capfd, contents, code, message):
    (tmp_path / "m.om").write_bytes(contents)
    free = pyacl.rt.get_mem_info(1)
    assert pyacl.mdl.load_from_file(tmp_path / "m.om") == (0, code)
    assert message in pyacl.get_recent_err_msg()
    assert pyacl.mdl.load_from_mem(pyacl.util.bytes_to_ptr(contents), len(contents)) == (0, code)
    assert [message in line for line in capfd.readouterr().err.splitlines()] == [True, True]
    assert pyacl.rt.get_mem_info(1) == free


def test_what_is_no_file_or_is_huge_is_not_read(pyacl, device, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name in "pipe", ".", "absent":
        assert pyacl.mdl.load_from_file(tmp_path / name)[1] == 100003
    (tmp_path / "huge").write_bytes(SOUND)
    os.truncate(tmp_path / "huge", 1 << 40)
    assert pyacl.mdl.load_from_file(tmp_path / "huge")[1] == 100015


@pytest.mark.parametrize(
    "lie",
    [{"input_length": 2}, {"output_length": 2}, {"output_length": -1, "output_type": "int8"}],
)
def test_a_manifest_that_belies_its_graph_faults(pyacl, device, tmp_path, lie):
    (tmp_path / "m.om").write_bytes(pack(manifest_of(**lie), GRAPH))
    with models.loaded(pyacl, tmp_path / "m.om") as model:
        assert model.feed(random(4)).execute() == 507011


@pytest.mark.parametrize(
    "holder",
    [
        lambda model: model.graph.initializer.add(),
        lambda model: model.graph.sparse_initializer.add().values,
        lambda model: model.graph.node[0].attribute.add().t,
        lambda model: model.graph.node[0].attribute.add().g.initializer.add(),
        lambda model: model.functions.add().node.add().attribute.add().tensors.add(),
    ],
)
def test_a_graph_cannot_name_a_file(pyacl, device, tmp_path, holder):
    model = parse(NEGATE)
    holder(model).external_data.add(key="location", value="private")
    (tmp_path / "m.om").write_bytes(pack(manifest_of(), model.SerializeToString()))
    assert pyacl.mdl.load_from_file(tmp_path / "m.om")[1] == 100013
    assert "names data outside the model" in pyacl.get_recent_err_msg()
