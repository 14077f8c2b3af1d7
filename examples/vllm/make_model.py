"""Writes a tiny random model, or one with int8 weights, into FOLDER."""

# mypy: disable-error-code="import-not-found"

import argparse
import json
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from server import MODEL
from transformers import AutoModelForCausalLM, AutoTokenizer, Qwen3Config, Qwen3MoeConfig

# Large weights make the logits depend strongly on every layer and on the earlier tokens.
TINY: dict[str, Any] = {
    "hidden_size": 128,
    "intermediate_size": 256,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 64,
    "initializer_range": 0.08,
    "dtype": "float16",
}
EXPERTS = {"num_experts": 8, "num_experts_per_tok": 2, "moe_intermediate_size": 64}
SCHEMES = {"w8a8": "W8A8", "w8a8-dynamic": "W8A8_DYNAMIC"}


def random_model(kind: str, vocabulary: int) -> Any:
    torch.manual_seed(0)
    if kind == "experts":
        config = Qwen3MoeConfig(vocab_size=vocabulary, norm_topk_prob=True, **TINY, **EXPERTS)
    else:
        config = Qwen3Config(vocab_size=vocabulary, **TINY)
    return AutoModelForCausalLM.from_config(config)


def largest_inputs(model: Any, layers: dict[str, Any]) -> dict[str, float]:
    found: dict[str, float] = {}
    for name, layer in layers.items():
        layer.register_forward_pre_hook(
            lambda _, inputs, name=name: found.update({name: float(inputs[0].abs().max())})
        )
    model(torch.randint(model.config.vocab_size, (4, 256)))
    return found


@torch.no_grad()
def quantise(model: Any, scheme: str, folder: Path) -> None:
    """Writes the files of the vendor's quantiser, and leaves `model` with the rounded weights."""
    model.to(torch.bfloat16)
    layers = {name: each for name, each in model.named_modules() if name.endswith("_proj")}
    largest = largest_inputs(model, layers)
    tensors = {name: each.clone() for name, each in model.state_dict().items()}
    description = dict.fromkeys(tensors, "FLOAT")
    for name, layer in layers.items():
        scale = (layer.weight.abs().amax(1, keepdim=True) / 127).float()
        weight = (layer.weight / scale).round().clamp(-127, 127)
        layer.weight.copy_(weight * scale)
        parts = {"weight": weight.to(torch.int8), "weight_scale": scale, "weight_offset": scale * 0}
        if scheme == "W8A8":
            input_scale = torch.tensor([largest[name] / 127], dtype=torch.bfloat16)
            parts["input_scale"] = input_scale
            parts["input_offset"] = torch.zeros(1, dtype=torch.int8)
            parts["deq_scale"] = scale[:, 0] * input_scale
            parts["quant_bias"] = torch.zeros(len(scale), dtype=torch.int32)
        tensors |= {f"{name}.{part}": each for part, each in parts.items()}
        description |= {f"{name}.{part}": scheme for part in parts}
    model.config.dtype = torch.bfloat16
    model.config.architectures = [type(model).__name__]
    model.config.save_pretrained(folder)
    save_file(tensors, folder / "model.safetensors")
    (folder / "quant_model_description.json").write_text(json.dumps(description))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["dense", "experts", *SCHEMES])
    parser.add_argument("folder", type=Path, help="int8 models get FOLDER/reference, for the CPU")
    options = parser.parse_args()
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    tokenizer.save_pretrained(options.folder)
    model = random_model(options.kind, len(tokenizer))
    if options.kind in SCHEMES:
        quantise(model, SCHEMES[options.kind], options.folder)
        model.save_pretrained(options.folder / "reference")
    else:
        model.save_pretrained(options.folder)


if __name__ == "__main__":
    main()
