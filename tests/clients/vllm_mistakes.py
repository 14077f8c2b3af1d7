"""Usage: vllm_mistakes.py slot|block|sampler MODEL. The first two spoil vLLM's tables, and the last
only meets a race that vllm-ascend 0.23.0 has."""

import contextlib
import os
import sys

os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"

from vllm import LLM, SamplingParams

mistake, model = sys.argv[1:]
engine = LLM(model, enforce_eager=True, max_model_len=256, num_gpu_blocks_override=8)
tables = sys.modules["vllm_ascend.worker.block_table"].BlockTable
map_slots = tables.compute_slot_mapping


def spoil(self, *arguments):
    map_slots(self, *arguments)
    if mistake == "slot":
        self.slot_mapping.gpu[0] = 99999
    if mistake == "block":
        self.block_table.gpu[0, 0] = 777


tables.compute_slot_mapping = spoil
sampling = SamplingParams(max_tokens=16, temperature=float(mistake == "sampler"))
with contextlib.suppress(RuntimeError):
    engine.generate("A rope", sampling)
