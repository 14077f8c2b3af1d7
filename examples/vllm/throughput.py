"""Prints, as lines of JSON, the tokens a second of `vllm serve` and of transformers on the CPU."""

# mypy: disable-error-code="import-not-found"

import argparse
import json
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from server import MODEL, serving
from transformers import AutoModelForCausalLM

REQUESTS, NEW_TOKENS = 8, 64
PROMPT_LENGTHS = (16, 256)
# The rounds repeat their prompts, so the prefix cache would flatter vLLM.
OPTIONS = ["--max-model-len=512", "--max-num-seqs=8", "--no-enable-prefix-caching"]
OPTIONS += ["--num-gpu-blocks-override=48", "--shutdown-timeout=30"]


def generate(model: Any, prompts: torch.Tensor) -> None:
    lengths = {"min_new_tokens": NEW_TOKENS, "max_new_tokens": NEW_TOKENS}
    mask = torch.ones_like(prompts)
    model.generate(prompts, attention_mask=mask, do_sample=False, pad_token_id=0, **lengths)


def speed_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return REQUESTS * NEW_TOKENS / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__ + " Other options go to vLLM.")
    parser.add_argument("--rounds", type=int, default=3, help="the best one counts")
    options, others = parser.parse_known_args()
    dtypes = "bfloat16", "float32"
    peers = {dtype: AutoModelForCausalLM.from_pretrained(MODEL, dtype=dtype) for dtype in dtypes}
    torch.manual_seed(0)
    with serving(MODEL, OPTIONS + others) as server:
        for length in PROMPT_LENGTHS:
            prompts = torch.randint(100, 40000, (REQUESTS, length))
            works: dict[str, Callable[[], object]] = {
                "vllm": partial(server.complete, prompts.tolist(), NEW_TOKENS),
                **{dtype: partial(generate, model, prompts) for dtype, model in peers.items()},
            }
            rounds = [{n: speed_of(w) for n, w in works.items()} for _ in range(options.rounds)]
            best = {name: max(each[name] for each in rounds) for name in works}
            print(json.dumps({"prompt": length, **best}), flush=True)


if __name__ == "__main__":
    main()
