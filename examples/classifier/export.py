"""Usage: export.py FOLDER. Puts resnet18.onnx, labels.txt and sample.jpg there."""

import json
import shutil
import sys
from pathlib import Path

import matplotlib
from huggingface_hub import hf_hub_download
from resnet_onnx import resnet18
from safetensors.numpy import load_file


def main(folder: Path) -> None:
    weights = load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
    # ImageNet's classes, which the first model's own files do not list.
    config = json.loads(Path(hf_hub_download("microsoft/resnet-50", "config.json")).read_bytes())
    labels = (config["id2label"][str(index)] for index in range(1000))
    (folder / "labels.txt").write_text("\n".join(labels), encoding="utf-8")
    photograph = Path(matplotlib.get_data_path(), "sample_data/grace_hopper.jpg")
    shutil.copyfile(photograph, folder / "sample.jpg")
    unfinished = folder / "resnet18.part"
    unfinished.write_bytes(resnet18(lambda name, _: weights[name]).SerializeToString())
    unfinished.replace(folder / "resnet18.onnx")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
