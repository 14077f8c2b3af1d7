"""Static AIPP, against its published formulas in NumPy."""

import numpy as np
import pytest

from .graphs import assert_same

COPY = "(float[n, c, h, w] x) => (float[n, c, h, w] y) { y = Identity(x) }"
MATRIX = np.array([[298, 0, 409], [298, -100, -208], [298, 516, 0]])
CSC = "csc_switch: true\n" + "".join(
    f"matrix_r{row}c{column}: {value}\n" for (row, column), value in np.ndenumerate(MATRIX)
)


@pytest.fixture
def aipp(tmp_path):
    def aipp(text, encoding="utf-8"):
        block = f"# 图像\naipp_op {{\naipp_mode : static\n{text}\n}}\n"
        (tmp_path / "aipp.cfg").write_text(block, encoding, newline="\r\n")
        return f"--insert_op_conf={tmp_path / 'aipp.cfg'}"

    return aipp


def pixels(*shape):
    return np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)


def yuv_planes(image):
    """From [N, 1.5 H, W]."""
    height = image.shape[1] * 2 // 3
    chroma = image[:, height:].reshape(len(image), height // 2, -1, 2).repeat(2, 1).repeat(2, 2)
    return np.stack([image[:, :height], chroma[..., 0], chroma[..., 1]], 1).astype(np.int64)


def convert_colours(planes, before=(0, 0, 0), after=(0, 0, 0)):
    product = np.einsum("oi,nihw->nohw", MATRIX, planes - np.reshape(before, (3, 1, 1)))
    return np.clip((product >> 8) + np.reshape(after, (3, 1, 1)), 0, 255).astype("f4")


@pytest.mark.parametrize("opset", [10, 17])
def test_yuv_is_swapped_cropped_converted_normalised_and_padded(load, aipp, opset):
    config = f"""input_format: YUV420SP_U8  src_image_size_h: 8  src_image_size_w: 10
        rbuv_swap_switch: true  {CSC} input_bias_0: 16  input_bias_1: 128  input_bias_2: 128
        crop: true  load_start_pos_h: 2  load_start_pos_w: 4  crop_size_h: 4  crop_size_w: 6
        mean_chn_0: 100  min_chn_1: 0.5  var_reci_chn_2: 0.25
        padding: true  left_padding_size: 1  bottom_padding_size: 2  padding_value: 7"""
    model = load(COPY, "--input_shape=x:2,3,6,7", aipp(config), opset=opset)
    assert (model.ask("input", "size_by_index"), model.ask("input", "data_type")) == ([240], [4])
    image = pixels(2, 12, 10)
    wanted = convert_colours(yuv_planes(image)[:, [0, 2, 1], 2:6, 4:], before=(16, 128, 128))
    wanted = (wanted - np.float32([100, 0.5, 0])[:, None, None]) * np.float32(
        [[[1]], [[1]], [[0.25]]]
    )
    wanted = np.pad(wanted, [(0, 0), (0, 0), (0, 2), (1, 0)], constant_values=7)
    assert_same(model.feed(image).run(), [wanted])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk"])
def test_rgb_becomes_one_channel(load, aipp, encoding):
    config = f"input_format: RGB888_U8 rbuv_swap_switch: true {CSC}"
    config += "output_bias_0: 16 output_bias_1: 0 output_bias_2: 0"
    model, image = (
        load(COPY, "--input_shape=x:1,1,3,5", aipp(config, encoding)),
        pixels(1, 3, 5, 3) // 3,
    )
    assert (model.ask("input", "dims"), model.ask("input", "format")) == ([[1, 3, 5, 3]], [1])
    planes = image.transpose(0, 3, 1, 2)[:, ::-1].astype(np.int64)
    assert_same(model.feed(image).run(), [convert_colours(planes, after=(16, 0, 0))[:, :1]])


def test_grey(load, aipp):
    model = load(COPY, "--input_shape=x:1,1,2,3", aipp("input_format: YUV400_U8 mean_chn_0: 9"))
    image = pixels(1, 1, 2, 3)
    assert_same(model.feed(image).run(), [image.astype("f4") - 9])


def test_yuv_with_gears_of_the_image(load, aipp, pyacl):
    flags = ["--input_shape=x:1,3,-1,-1", "--dynamic_image_size=2,6;4,4"]
    model = load(COPY, *flags, aipp("input_format: YUV420SP_U8"))
    for height, width in (2, 6), (4, 4):
        image = pixels(1, height * 3 // 2, width)
        model.ok(
            pyacl.mdl.set_dynamic_hw_size(model.id, model.feed(image).inputs, 1, height, width)
        )
        assert model.ask("cur_output", "dims") == [[1, 3, height, width]]
        assert_same(model.run(), [yuv_planes(image).astype("f4")])


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("input_format: RAW10", "input_format is 'RAW10'"),
        ("input_format: YUV420SP_U8", "an even height and width, not 4 and 3"),
        ("input_format: RGB888_U8 src_image_size_w: 8", "src_image_size_w is 8"),
        ("input_format: RGB888_U8 crop: true load_start_pos_h: 1", "the crop ends at 5"),
        ("input_format: RGB888_U8 csc_switch: true", "no value for 'matrix_r0c0'"),
        ("input_format: RGB888_U8 related_input_rank: 1", "the related input"),
        ("resize: true", "aipp.cfg:4: resize is not supported"),
        ("mean_chn0: 1", "aipp.cfg:4: 'mean_chn0' is not supported"),
        ("mean_chn_0: 1.5", "an integer from 0 to 255"),
        ("min_chn_0: 0,5", "expected ':'"),
        ("crop: true crop: false", "crop is given twice"),
        ("} aipp_op { aipp_mode: dynamic", "input_format is None"),
    ],
)
def test_a_bad_file_is_refused(refusal, aipp, config, message):
    assert message in refusal(COPY, "--input_shape=x:1,3,4,3", aipp(config))
