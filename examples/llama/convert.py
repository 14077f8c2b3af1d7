"""Downloads SmolLM2-135M-Instruct, and writes the GGUF files that a folder lacks."""

# mypy: disable-error-code="import-not-found, no-untyped-call"

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors
from huggingface_hub import snapshot_download
from numpy.typing import NDArray

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
# Format -> the types of the matrices and of the embedding, which suffers most from rounding.
# llama.cpp's own quantiser mixes in K-quants, which the CANN back end would leave to the CPU.
FORMATS = {"F16": ("F16", "F16"), "Q8_0": ("Q8_0", "Q8_0"), "Q4_0": ("Q4_0", "Q8_0")}

Config = dict[str, Any]
Weights = NDArray[np.float32]


def add_architecture(writer: gguf.GGUFWriter, config: Config) -> None:
    writer.add_name(MODEL)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(writer: gguf.GGUFWriter, source: Path) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    numbers = tokenizer["model"]["vocab"]
    tokens = sorted(numbers, key=numbers.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer)


def pair_rotated_rows(matrix: Weights, head_size: int) -> Weights:
    """Transformers rotates the two halves of a head; llama.cpp rotates neighbours."""
    within_head = np.arange(head_size).reshape(2, -1).T.ravel()
    return matrix.reshape(-1, head_size, matrix.shape[1])[:, within_head].reshape(matrix.shape)


def read_weights(source: Path, config: Config) -> Iterator[tuple[str, Weights]]:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    tensors = dict(safetensors.deserialize((source / "model.safetensors").read_bytes()))
    for original, tensor in sorted(tensors.items()):
        name = names[original.removesuffix(".weight")]
        stored = np.frombuffer(tensor["data"], np.uint8)
        values = gguf.dequantize(stored, gguf.GGMLQuantizationType[tensor["dtype"]])
        values = values.reshape(tensor["shape"])
        if name.endswith(("attn_q", "attn_k")):
            head_size = config["hidden_size"] // config["num_attention_heads"]
            values = pair_rotated_rows(values, head_size)
        yield f"{name}.weight", values


def convert(source: Path, file_format: str, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    unfinished = target.with_suffix(".part")
    writer = gguf.GGUFWriter(unfinished, "llama")
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{file_format}"])
    add_architecture(writer, config)
    add_tokenizer(writer, source)
    matrix_type, embedding_type = FORMATS[file_format]
    for name, values in read_weights(source, config):
        wanted = embedding_type if name == "token_embd.weight" else matrix_type
        kind = gguf.GGMLQuantizationType[wanted if values.ndim == 2 else "F32"]
        writer.add_tensor(name, gguf.quantize(values, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    unfinished.replace(target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    targets = {name: folder / f"{name}.gguf" for name in FORMATS}
    missing = {name: target for name, target in targets.items() if not target.exists()}
    if not missing:
        return
    source = Path(snapshot_download(MODEL, allow_patterns=FILES))
    for name, target in missing.items():
        print(f"Writing {target}", file=sys.stderr)
        convert(source, name, target)


if __name__ == "__main__":
    main()
