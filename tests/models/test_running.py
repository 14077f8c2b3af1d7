"""Describing and running models. ONNX Runtime's own results are the oracle."""

import ctypes
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.models import Model

from .graphs import LOOKUP, NEGATE, NETWORK, UNIQUE, assert_same, oracle, random

FIXED = "--input_shape=x:2,3,4,6"


def test_outputs_equal_onnx_runtimes(load, backend):
    x = random(2, 3, 4, 6)
    assert_same(load(NETWORK, FIXED).feed(x).run(), oracle(NETWORK, x=x))


def test_the_description_outlasts_the_model(load, pyacl):
    model = load(NETWORK, FIXED)
    model.ok(pyacl.mdl.unload(model.id))
    assert pyacl.mdl.get_input_dims(model.desc, 0) == (
        {"name": "x", "dimCount": 4, "dims": [2, 3, 4, 6]},
        0,
    )
    assert model.ask("output", "name_by_index") == ["flatten:0:y", "ArgMax_7:0:best"]
    assert model.ask("output", "dims") == [[2, 4], [2]]
    assert model.ask("output", "size_by_index") == [32, 16]
    assert model.ask("output", "data_type") == [0, 9]
    assert model.ask("input", "format") == [0]
    assert pyacl.mdl.get_output_index_by_name(model.desc, "ArgMax_7:0:best") == (1, 0)
    assert pyacl.mdl.get_input_index_by_name(model.desc, "z")[1] == 100000
    assert pyacl.mdl.get_input_size_by_index(model.desc, 1) == 0
    assert pyacl.mdl.get_dynamic_batch(model.desc) == ({"batchCount": 0, "batch": []}, 0)
    assert model.feed(random(2, 3, 4, 6)).execute() == 100011


def test_gears_of_the_batch(load, pyacl):
    model = load(NETWORK, "--input_shape=x:-1,3,2,2", "--dynamic_batch_size=1,4,2")
    assert model.ask("input", "name_by_index") == ["x", "ascend_mbatch_shape_data"]
    assert model.ask("input", "dims")[0] == [-1, 3, 2, 2]
    assert pyacl.mdl.get_dynamic_batch(model.desc) == ({"batchCount": 3, "batch": [1, 4, 2]}, 0)
    x = random(4, 3, 2, 2)
    assert_same(model.feed(x).run(), oracle(NETWORK, x=x))  # the largest, without a choice
    model.ok(pyacl.mdl.set_dynamic_batch_size(model.id, model.feed(x[:2]).inputs, 1, 2))
    assert model.ask("cur_output", "dims") == [[2, 4], [2]]
    assert model.ask("output", "size_by_index") == [64, 32]
    assert_same(model.run(), oracle(NETWORK, x=x[:2]))
    assert pyacl.mdl.set_dynamic_batch_size(model.id, model.inputs, 1, 3) == 100000
    assert "which are [1], [4], [2]" in pyacl.get_recent_err_msg()
    assert pyacl.mdl.set_dynamic_batch_size(model.id, model.inputs, 0, 2) == 100000
    assert pyacl.mdl.set_dynamic_hw_size(model.id, model.inputs, 1, 2, 2) == 100019


def test_gears_of_the_image(load, pyacl):
    model = load(NETWORK, "--input_shape=x:1,3,-1,-1", "--dynamic_image_size=2,4;6,2")
    assert pyacl.mdl.get_dynamic_hw(model.desc, -1) == ({"hwCount": 2, "hw": [[2, 4], [6, 2]]}, 0)
    x = random(1, 3, 2, 4)
    model.ok(pyacl.mdl.set_dynamic_hw_size(model.id, model.feed(x).inputs, 1, 2, 4))
    assert_same(model.run(), oracle(NETWORK, x=x))


def test_gears_of_dims_follow_the_order_of_input_shape(load, pyacl):
    text = "(float[n, 2] a, float[m, 2] b) => (float[k, 2] y) { y = Concat<axis = 0>(a, b) }"
    model = load(text, "--input_shape=b:-1,2;a:-1,2", "--dynamic_dims=1,3;5,4")
    assert pyacl.mdl.get_input_dynamic_gear_count(model.desc, -1) == (2, 0)
    gears = model.ok(pyacl.mdl.get_input_dynamic_dims(model.desc, -1, 2))
    assert [gear["dims"] for gear in gears] == [[1, 2, 3, 2], [5, 2, 4, 2]]
    a, b = random(3, 2), random(1, 2) + 9
    model.ok(pyacl.mdl.set_input_dynamic_dims(model.id, model.feed(a, b).inputs, 2, gears[0]))
    assert_same(model.run(), [np.concatenate([a, b])])


def test_free_axes_take_their_lengths_from_the_dataset(load, pyacl, backend):
    model = load(NETWORK, "--input_shape=x:-1,3,2,2")
    assert model.ask("output", "size_by_index") == [0, 0]
    x = random(3, 3, 2, 2)
    assert model.feed(x, output_sizes=[48, 99]).execute() == 100017
    assert "no shape has been set" in pyacl.get_recent_err_msg()
    model.set_shape(0, x.shape)
    assert_same(model.run(), oracle(NETWORK, x=x))
    model.feed(x, output_sizes=[47, 99]).set_shape(0, x.shape)
    assert model.execute() == 507011
    assert "[3, 4] and needs 48 bytes, but its buffer has 47" in pyacl.get_recent_err_msg()


@pytest.mark.parametrize(("length", "code"), [(1, 100017), (2, 0), (5, 0), (6, 100017)])
def test_a_range_bounds_an_axis(load, length, code):
    model = load(NEGATE, "--input_shape=x:2~5")
    assert model.ask("input", "size_by_index") == model.ask("output", "size_by_index") == [20]
    model.feed(random(6)).set_shape(0, [length])
    assert model.execute() == code


def test_an_output_whose_length_the_data_decide_has_room_for_the_most(load):
    model = load(UNIQUE, "--input_shape=x:5")
    assert (model.ask("output", "dims"), model.ask("output", "size_by_index")) == ([[-1]], [20])
    assert_same(model.feed(np.float32([3, 1, 3, 3, 1])).run(), [np.float32([1, 3])])


def test_boxes_after_suppression_have_room_for_the_most(load):
    text = """(float[1, 2, 4] boxes, float[1, 3, 2] scores) => (int64[n, 3] y)
              <int64[1] most = {9}> { y = NonMaxSuppression(boxes, scores, most) }"""
    boxes, scores = np.float32([[[0, 0, 1, 1], [2, 2, 3, 3]]]), random(1, 3, 2)
    model = load(text)
    assert (model.ask("output", "dims"), model.ask("output", "size_by_index")) == ([[-1, 3]], [144])
    assert_same(model.feed(boxes, scores).run(), oracle(text, boxes=boxes, scores=scores))


LOOP = """(float[4] x) => (float[4] y) <int64 n = {3}, bool c = {1}> {
  y = Loop(n, c, x) <body = g (int64 i, bool more, float[k] a) => (bool again, float[k] b) {
    again = Identity(more)  b = Add(a, a) }> }"""


@pytest.mark.parametrize(("flags", "dtype"), [([], "f4"), (["--output_type=FP16"], "f2")])
def test_a_loops_output_has_the_shape_that_the_file_declares(load, flags, dtype):
    model, x = load(LOOP, *flags), random(4)
    assert model.ask("output", "dims") == [[4]]
    assert_same(model.feed(x).run(), [(8 * x).astype(dtype)])


def test_a_declared_shape_does_not_hold_for_other_inputs(load):
    model, x = load(LOOP, "--input_shape=x:6"), random(6)
    assert model.ask("output", "size_by_index") == [0]
    assert_same(model.feed(x, output_sizes=[24]).run(), [8 * x])


@pytest.mark.parametrize(
    "pool",
    [
        "MaxPool<kernel_shape = [2, 2], pads = [1, 1, 1, 1], ",
        "AveragePool<kernel_shape = [2, 2], pads = [1, 0, 1, 1], count_include_pad = 1, ",
        "MaxPool<kernel_shape = [1, 1], ",
    ],
)
def test_a_pool_has_no_window_that_starts_past_its_input(load, pyacl, pool):
    text = f"""(float[1, 1, h, w] x) => (float[1, 1, a, b] y, int64[4] s) {{
      y = {pool} strides = [2, 2], ceil_mode = 1>(x)  s = Shape(y) }}"""
    model = load(text, "--input_shape=x:1,1,-1,-1", "--dynamic_image_size=5,6;4,3")
    for x in random(1, 1, 5, 6), random(1, 1, 4, 3):
        model.ok(pyacl.mdl.set_dynamic_hw_size(model.id, model.feed(x).inputs, 1, *x.shape[2:]))
        wanted = oracle(text, x=x)
        assert model.ask("cur_output", "dims")[0] == list(wanted[0].shape)
        assert_same(model.run(), wanted)


def test_outputs_that_no_node_computes(load):
    text = """(float x, float[0] e) => (float x, float[2] k, float y, float y, float[0] z)
              <float[2] k = {1, 2}> { y = Neg(x) z = Abs(e) }"""
    x, empty = np.array(3, "f4"), np.float32([])
    wanted = [x, np.float32([1, 2]), -x, -x, empty]
    assert_same(load(text).feed(x, empty).run(), wanted)


def test_an_output_may_share_the_inputs_memory(load):
    model = load("(float[40, 40] x) => (float[40, 40] y) { y = Transpose(x) }")
    x = random(40, 40)
    model.inputs = model.outputs = model.dataset([model.upload(x)])
    assert_same(model.run(), [x.T])


def test_a_queued_run_needs_neither_its_datasets_nor_its_model(load, pyacl, backend):
    model, x = load(NEGATE), random(4)
    inputs = pyacl.mdl.create_dataset()
    pyacl.mdl.add_dataset_buffer(inputs, pyacl.mdl.get_dataset_buffer(model.feed(x).inputs, 0))
    model.ok(pyacl.mdl.execute_async(model.id, inputs, model.outputs, 0))
    model.ok(pyacl.mdl.destroy_dataset(inputs))
    model.ok(pyacl.mdl.unload(model.id))
    model.ok(pyacl.rt.synchronize_stream(0))
    assert_same(model.results(), [-x])


def test_a_captured_run_replays(load, pyacl, acl, backend):
    model, graph = load(NEGATE), ctypes.c_void_p()
    model.inputs = model.outputs = model.dataset([model.upload(x := random(4))])
    acl.call("aclmdlRICaptureBegin", acl.stream, 0)
    model.ok(pyacl.mdl.execute_async(model.id, model.inputs, model.outputs, acl.stream.value))
    acl.call("aclmdlRICaptureEnd", acl.stream, ctypes.byref(graph))
    for wanted in -x, x, -x:
        acl.call("aclmdlRIExecuteAsync", graph, acl.stream)
        acl.call("aclrtSynchronizeStream", acl.stream)
        assert_same(model.results(), [wanted])


def test_each_thread_hears_of_its_own_runs_fault(load, pyacl, device):
    first = load(LOOKUP).feed(np.int64([0, 2]))
    second = Model(pyacl, device, first.id).feed(np.int64([0, 3]))
    context = first.ok(pyacl.rt.get_context())

    def codes(model):
        pyacl.rt.set_context(context)
        return {model.execute() for _ in range(100)}

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(codes, [first, second])) == [{0}, {507011}]


def test_a_failed_node_is_named_by_the_synchronise(load, pyacl, backend):
    model = load(LOOKUP).feed(np.int64([0, 3]))
    model.ok(pyacl.mdl.execute_async(model.id, model.inputs, model.outputs, 0))
    assert pyacl.rt.synchronize_stream(0) == 507011
    assert "node 'lookup' (Gather): index 3 is out of range" in pyacl.get_recent_err_msg()


def test_a_node_that_fails_in_a_branch_is_named(load, pyacl):
    text = """(float[6] x, int64[1] s, bool c) => (float[n] y) {
      y = If(c) <then_branch = a () => (float[n] p) { [inner] p = Reshape(x, s) },
                 else_branch = b () => (float[n] q) { q = Neg(x) }> }"""
    model = load(text).feed(random(6), np.int64([4]), np.array(True), output_sizes=[24])
    assert model.execute() == 507011
    assert "node 'inner' (Reshape) failed: The input tensor cannot" in pyacl.get_recent_err_msg()


@pytest.mark.parametrize(
    ("node", "reason"),
    [("GatherElements(x, i)", "GatherElements op: Out of range"), ("Div(x, i)", "Integer div")],
)
def test_a_failed_node_gives_its_reason_without_onnx_runtimes_source(load, pyacl, node, reason):
    model = load(f"(int64[2] x, int64[2] i) => (int64[2] y) {{ y = {node} }}")
    assert model.feed(np.int64([1, 2]), np.int64([0, 9])).execute() == 507011
    assert f") failed: {reason}" in pyacl.get_recent_err_msg()


def test_datasets_must_match_the_model(load, pyacl):
    model = load(NEGATE).feed(random(4), output_sizes=[15])
    assert model.execute() == 100018
    assert "needs 16 bytes, but its buffer has 15" in pyacl.get_recent_err_msg()
    assert model.feed(random(4), random(4)).execute() == 100017
    assert "input has 2 buffers, but the model has 1 input" in pyacl.get_recent_err_msg()
    pyacl.destroy_data_buffer(pyacl.mdl.get_dataset_buffer(model.feed(random(4)).inputs, 0))
    assert model.execute() == 100000
    assert pyacl.mdl.execute(model.id, model.desc, model.outputs) == 100000


def test_a_model_stays_on_its_device(load, pyacl):
    model = load(NEGATE).feed(random(4))
    model.ok(pyacl.rt.set_device(1))
    assert model.execute() == 107004
    model.ok(pyacl.rt.reset_device(1))
    model.ok(pyacl.rt.set_device(0))
    assert model.execute() == 0


def test_lent_memory_replaces_the_models_own(convert, load, pyacl, device):
    helper, path = load(NEGATE), convert(NEGATE)
    work, weights, _ = pyacl.mdl.query_size(path)
    lent = [helper.allocate(work), work, helper.allocate(weights), weights]
    free = pyacl.rt.get_mem_info(1)[0]
    own = helper.ok(pyacl.mdl.load_from_file(path))
    assert pyacl.rt.get_mem_info(1)[0] == free - work - weights
    helper.ok(pyacl.mdl.unload(own))
    assert pyacl.mdl.load_from_file_with_mem(path, *lent[:3], weights - 1)[1] == 100000
    data = path.read_bytes()
    result = pyacl.mdl.load_from_mem_with_mem(pyacl.util.bytes_to_ptr(data), len(data), *lent)
    assert pyacl.rt.get_mem_info(1)[0] == free
    model = Model(pyacl, device, helper.ok(result)).feed(x := random(4))
    assert_same(model.run(), [-x])
    helper.ok(pyacl.rt.free(lent[2]))
    assert model.execute() == 507011
    assert "the weights' memory" in pyacl.get_recent_err_msg()


def test_the_original_310_has_no_free_axes(acl, pyacl):
    with acl.session(soc="Ascend310"):
        assert pyacl.get_soc_name() == "Ascend310"
        dataset, desc = pyacl.mdl.create_dataset(), pyacl.create_tensor_desc(0, [1], 2)
        pyacl.mdl.add_dataset_buffer(dataset, pyacl.create_data_buffer(0, 0))
        assert pyacl.mdl.set_dataset_tensor_desc(dataset, desc, 0) == (dataset, 207000)
