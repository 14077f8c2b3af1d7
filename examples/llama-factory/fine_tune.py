"""Runs LLaMA-Factory's LoRA on a tiny random Qwen3, with its fused NPU kernels and on the CPU."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import tokenizers  # type: ignore[import-not-found]
import torch
import transformers  # type: ignore[import-not-found]

STEPS = 8
TOLERANCE = 1e-4
SIZES = {
    "hidden_size": 64,
    "intermediate_size": 128,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 64,
    "initializer_range": 0.1,  # large enough for every layer to sway the loss
}
EXPERTS = {"num_experts": 8, "num_experts_per_tok": 2, "moe_intermediate_size": 64}
# LLaMA-Factory takes an NPU wherever it can import torch_npu.
WITHOUT_NPU = "import sys; sys.modules['torch_npu'] = None; import llamafactory.cli as c; c.main()"


def save_model(folder: Path, has_experts: bool) -> None:
    """The tokenizer has a token for each byte."""
    alphabet = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    tokenizer = transformers.Qwen2Tokenizer({byte: n for n, byte in enumerate(alphabet)}, [])
    tokenizer.save_pretrained(folder)
    kind, extras = ("qwen3_moe", EXPERTS) if has_experts else ("qwen3", {})
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(tokenizer), **SIZES, **extras)
    torch.manual_seed(0)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)


def save_dataset(folder: Path) -> None:
    sums = [
        {"instruction": f"What is {a} plus {b}?", "input": "", "output": f"The sum is {a + b}."}
        for a in range(8)
        for b in range(7, 11)
    ]
    (folder / "sums.json").write_text(json.dumps(sums))
    (folder / "dataset_info.json").write_text(json.dumps({"sums": {"file_name": "sums.json"}}))


def fine_tune(folder: Path, on_npu: bool) -> list[float]:
    """Returns each step's loss."""
    output = folder / ("npu" if on_npu else "cpu")
    settings = {
        "model_name_or_path": str(folder),
        "dataset_dir": str(folder),
        "output_dir": str(output),
        "dataset": "sums",
        "template": "default",
        "stage": "sft",
        "do_train": True,
        "finetuning_type": "lora",
        "max_steps": STEPS,
        "per_device_train_batch_size": 4,
        "learning_rate": 5e-3,
        "logging_steps": 1,
        "save_strategy": "no",
        "report_to": "none",
        "use_cpu": not on_npu,
        "use_v1_kernels": on_npu,
    }
    recipe = output.with_suffix(".yaml")  # of which JSON is a subset
    recipe.write_text(json.dumps(settings))
    variables = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(folder / "cache")}
    # With several devices LLaMA-Factory would start a process for each.
    variables |= {"ASCEND_RT_VISIBLE_DEVICES": "0", "TORCH_DEVICE_BACKEND_AUTOLOAD": f"{on_npu:d}"}
    program = ["-m", "llamafactory.cli"] if on_npu else ["-c", WITHOUT_NPU]
    command = [sys.executable, *program, "train", str(recipe)]
    if subprocess.run(command, env=os.environ | variables, check=False).returncode != 0:
        sys.exit(f"error: LLaMA-Factory failed on the {output.name.upper()}")
    history = json.loads((output / "trainer_state.json").read_text())["log_history"]
    return [entry["loss"] for entry in history if "loss" in entry]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=("dense", "experts"))
    has_experts = parser.parse_args().model == "experts"
    with tempfile.TemporaryDirectory() as name:
        save_model(Path(name), has_experts)
        save_dataset(Path(name))
        got, wanted = (fine_tune(Path(name), on_npu) for on_npu in (True, False))
    pairs = list(zip(got, wanted, strict=True))
    for step, (npu, cpu) in enumerate(pairs, 1):
        print(f"step {step}: loss {npu:.5f} on the NPU, {cpu:.5f} on the CPU")
    differences = [abs(npu - cpu) / max(wanted) for npu, cpu in pairs]
    print(f"losses differ by {max(differences):.1e} of the largest; {TOLERANCE:.0e} is allowed")
    if len(pairs) != STEPS or not all(each <= TOLERANCE for each in differences):
        sys.exit("error: the losses are wrong")


if __name__ == "__main__":
    main()
