"""Usage: classify.py MODEL.om LABELS IMAGE... Prints each image's three likeliest classes."""

import sys
from contextlib import ExitStack
from pathlib import Path

import acl
import numpy as np
from PIL import Image, ImageOps

SIDE = 224
HOST_TO_DEVICE, DEVICE_TO_HOST = 1, 2


def check(code: int) -> None:
    if code != 0:
        sys.exit(f"error {code}: {acl.get_recent_err_msg()}")


def checked(result: tuple[int, int]) -> int:
    check(result[1])
    return result[0]


def make_dataset(size: int, cleanup: ExitStack) -> tuple[int, int]:
    """Returns a dataset of one buffer, and that buffer's address."""
    address = checked(acl.rt.malloc(size, 0))
    cleanup.callback(acl.rt.free, address)
    buffer = acl.create_data_buffer(address, size)
    cleanup.callback(acl.destroy_data_buffer, buffer)
    dataset = checked(acl.mdl.add_dataset_buffer(acl.mdl.create_dataset(), buffer))
    cleanup.callback(acl.mdl.destroy_dataset, dataset)
    return dataset, address


def read_pixels(path: str) -> bytes:
    try:
        with Image.open(path) as image:
            upright = ImageOps.exif_transpose(image).convert("RGB")
    except OSError as error:
        sys.exit(f"error: {error}")
    return ImageOps.fit(upright, (SIDE, SIDE)).tobytes()


def main(model_path: str, labels: list[str], images: list[str], cleanup: ExitStack) -> None:
    check(acl.init())
    cleanup.callback(acl.finalize)
    check(acl.rt.set_device(0))
    cleanup.callback(acl.rt.reset_device, 0)
    model = checked(acl.mdl.load_from_file(model_path))
    cleanup.callback(acl.mdl.unload, model)
    description = acl.mdl.create_desc()
    cleanup.callback(acl.mdl.destroy_desc, description)
    check(acl.mdl.get_desc(description, model))
    input_size = acl.mdl.get_input_size_by_index(description, 0)
    output_size = acl.mdl.get_output_size_by_index(description, 0)
    inputs, pixels_on_device = make_dataset(input_size, cleanup)
    outputs, logits_on_device = make_dataset(output_size, cleanup)

    logits = np.empty(len(labels), np.float32)
    for path in images:
        pixels = read_pixels(path)
        source, target = acl.util.bytes_to_ptr(pixels), acl.util.numpy_to_ptr(logits)
        check(acl.rt.memcpy(pixels_on_device, input_size, source, len(pixels), HOST_TO_DEVICE))
        check(acl.mdl.execute(model, inputs, outputs))
        check(acl.rt.memcpy(target, logits.nbytes, logits_on_device, output_size, DEVICE_TO_HOST))
        odds = np.exp(logits - logits.max())
        print(Path(path).name)
        for index in np.argsort(-odds)[:3]:
            print(f"  {odds[index] / odds.sum():4.0%} {labels[index]}")


if __name__ == "__main__":
    with ExitStack() as stack:
        main(sys.argv[1], Path(sys.argv[2]).read_text("utf-8").splitlines(), sys.argv[3:], stack)
