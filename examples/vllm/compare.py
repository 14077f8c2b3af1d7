"""Serves a model on the NPU, and compares its answers with transformers' on the CPU.

Other options go to `vllm serve`.
"""

# mypy: disable-error-code="import-not-found"

import argparse
import json
import sys
from typing import Any

import torch
from server import MODEL, Server, serving
from transformers import AutoModelForCausalLM, AutoTokenizer

NEW_TOKENS = 24
# The long prompts take several chunks and span several of the cache's blocks of 128 tokens.
OPTIONS = ["--max-model-len=512", "--max-num-seqs=8", "--max-num-batched-tokens=160"]
OPTIONS += ["--num-gpu-blocks-override=48", "--shutdown-timeout=30"]
# With it, vllm-ascend 0.23.0 samples from a tensor that another stream may be overwriting.
OPTIONS += ["--no-async-scheduling"]
NOTES = "".join(f"Pitch {n} is {20 + n * 7 % 23} metres long. " for n in range(1, 25))
PROMPTS = [
    "The capital of France is",
    "def fibonacci(n):",
    "1, 2, 3, 4,",
    "A climber ties into the rope because",
    "Water boils at",
    "Translate into German: good morning.",
    NOTES + "The longest pitch is",
    NOTES + "Before the first pitch, the leader should",
]


def require(condition: bool, problem: str) -> None:
    if not condition:
        sys.exit(f"error: {problem}")


@torch.no_grad()
def shortfalls(model: Any, prompt: list[int], answer: list[int], rank: int = 1) -> torch.Tensor:
    """How far each token's logit is below the CPU's `rank`th best, in standard deviations.

    The CPU is given the server's tokens, so one tie does not spoil the comparison of the rest.
    """
    logits = model(torch.tensor([prompt + answer])).logits[0, len(prompt) - 1 : -1]
    chosen = logits[torch.arange(len(answer)), answer]
    below: torch.Tensor = (logits.topk(rank).values[:, -1] - chosen) / logits.std(-1)
    return below.clamp(min=0)


def chat(server: Server, question: str) -> str:
    request = {"messages": [{"role": "user", "content": question}], "stream": True}
    events = server.ask("/v1/chat/completions", request | {"max_tokens": 32, "temperature": 0})
    chunks = [json.loads(line[6:]) for line in events.splitlines() if line.startswith("data: {")]
    return "".join(chunk["choices"][0]["delta"].get("content") or "" for chunk in chunks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--model", default=MODEL, help="a name on the hub, or a folder")
    parser.add_argument("--reference", help="the model for the CPU, if that cannot load the first")
    parser.add_argument("--tie", type=float, default=0.1, help="in standard deviations of logits")
    options, others = parser.parse_known_args()
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    prompts = tokenizer(PROMPTS).input_ids

    sampling = {"temperature": 1.5, "top_k": 5, "top_p": 0.95}
    with serving(options.model, OPTIONS + others) as server:
        greedy = server.complete(prompts, NEW_TOKENS)
        again = server.complete(prompts[-2:], NEW_TOKENS)
        cached = server.metric("prefix_cache_hits_total")
        drawn = [
            server.complete(prompts[3:4], NEW_TOKENS, seed=n, **sampling)[0] for n in (1, 1, 2)
        ]
        print(f"chat: {chat(server, 'What is a belay?')!r}")
    for prompt, answer in zip(PROMPTS, greedy, strict=True):
        print(f"{prompt[-40:]!r} -> {tokenizer.decode(answer)!r}")
    print(f"sampled: {tokenizer.decode(drawn[0])!r}")

    model = AutoModelForCausalLM.from_pretrained(
        options.reference or options.model, dtype="float32"
    )
    pairs = zip(prompts + prompts[-2:], greedy + again, strict=True)
    below = torch.cat([shortfalls(model, prompt, answer) for prompt, answer in pairs])
    print(
        f"{int((below == 0).sum())} of {len(below)} greedy tokens are the CPU's, and the others "
        f"within {below.max():.3f} of a tie; {cached:.0f} tokens came from the prefix cache"
    )
    require(
        bool(below.max() <= options.tie), f"a greedy token is not within {options.tie} of a tie"
    )
    require(cached > 0 or "--no-enable-prefix-caching" in others, "the prefix cache was not used")
    require(drawn[0] == drawn[1] != drawn[2], "the seed does not decide what is sampled")
    outside = shortfalls(model, prompts[3], drawn[0], rank=5).max()
    require(bool(outside <= options.tie), "a sampled token is not among the five likeliest")


if __name__ == "__main__":
    main()
