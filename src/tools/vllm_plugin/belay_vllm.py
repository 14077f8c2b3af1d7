"""Stands in for the parts of vllm-ascend that are machine code for a chip, or Triton kernels.

vLLM calls `register` in each of its processes. What is here computes with torch_npu's operators,
so it runs on the device and the checks see it. It runs in the user's own Python.
"""

# mypy: disable-error-code="import-not-found,import-untyped"

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

MOST_DEFAULT_MEMORY = 16 << 30  # no chip that vllm-ascend supports has less

# PyTorch drops the operators of a library that is deleted.
_libraries: list[Any] = []


def register() -> None:
    _limit_device_memory()
    from vllm.platforms import current_platform
    from vllm.triton_utils import HAS_TRITON

    if current_platform.device_type != "npu" or _libraries:
        return
    if HAS_TRITON:
        raise RuntimeError(
            "Belay cannot compile Triton kernels for the NPU; "
            "run `pip uninstall triton-ascend`, and vllm-ascend will do without them"
        )
    _hide_machine_code()
    _define_operators()
    _replace_slot_mapping_kernel()


def _limit_device_memory() -> None:
    """vLLM fills nine tenths of each device, and by default each may take all the host's memory."""
    if os.environ.get("BELAY_DEVICE_MEMORY") or os.environ.get("BELAY_BACKEND") == "cuda":
        return
    host = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    share = host // 4 // int(os.environ.get("BELAY_DEVICES") or 1)
    os.environ["BELAY_DEVICE_MEMORY"] = str(min(share, MOST_DEFAULT_MEMORY))


def _hide_machine_code() -> None:
    """Make vllm-ascend behave as if it had been installed without its compiled parts."""
    import vllm_ascend.utils

    sys.modules["vllm_ascend.vllm_ascend_C"] = None  # type: ignore[assignment]
    # Otherwise the first attempt to import it would fail inside torch.compile.
    vllm_ascend.utils._CUSTOM_OP_ENABLED = False
    own_folder = os.path.join(vllm_ascend.utils._CUSTOM_OP_BASE_DIR, "")
    vllm_ascend.utils._CUSTOM_OP_BASE_DIR = os.devnull
    packages = os.environ.pop("ASCEND_CUSTOM_OPP_PATH", "").split(":")
    others = [each for each in packages if each and not each.startswith(own_folder)]
    if others:
        os.environ["ASCEND_CUSTOM_OPP_PATH"] = ":".join(others)


# ---- The extension's operators that vllm-ascend calls even when the extension is missing


def _add_rms_norm_bias(
    x: Tensor, residual: Tensor, weight: Tensor, bias: Tensor | None = None, epsilon: float = 1e-6
) -> tuple[Tensor, Tensor, Tensor]:
    normed, inverse_rms, total = torch.ops.npu.npu_add_rms_norm(x, residual, weight, epsilon)
    return normed if bias is None else normed + bias, inverse_rms, total


def _gating_top_k(
    x: Tensor, *, renorm: int, bias_opt: Tensor | None = None, **options: Any
) -> tuple[Tensor, Tensor, Tensor]:
    """The toolkit's operator renormalises sigmoids always, and a softmax never."""
    weights, experts, scores = torch.ops.npu.npu_moe_gating_top_k(x, bias=bias_opt, **options)
    if renorm and options["norm_type"] == 0:
        weights = weights * (options["routed_scaling_factor"] / weights.sum(-1, keepdim=True))
    return weights, experts, scores


def _define_operators() -> None:
    import torch_npu

    operators: dict[str, Callable[..., Any]] = {
        "npu_add_rms_norm_bias(Tensor x, Tensor residual, Tensor weight, Tensor? bias=None,"
        " float epsilon=1e-6) -> (Tensor, Tensor, Tensor)": _add_rms_norm_bias,
        "npu_gemma_rms_norm(Tensor x, Tensor weight, float epsilon=1e-6)"
        " -> (Tensor, Tensor)": torch_npu.npu_gemma_rms_norm,
        "moe_gating_top_k(Tensor x, *, int k, int k_group, int group_count, int group_select_mode,"
        " int renorm, int norm_type, bool out_flag, float routed_scaling_factor, float eps,"
        " Tensor? bias_opt=None) -> (Tensor, Tensor, Tensor)": _gating_top_k,
        "npu_moe_init_routing_custom(Tensor x, Tensor expert_idx, *, Tensor? scale, int active_num,"
        " int expert_num, int expert_tokens_num_type, bool expert_tokens_num_flag,"
        " int[] active_expert_range, int quant_mode)"
        " -> (Tensor, Tensor, Tensor, Tensor)": torch_npu.npu_moe_init_routing_v2,
    }
    library: Any = torch.library.Library("_C_ascend", "FRAGMENT")  # type: ignore[no-untyped-call]
    for schema, function in operators.items():
        library.impl(library.define(schema), function, "CompositeImplicitAutograd")
    _libraries.append(library)


# ---- The one Triton kernel that every step needs


def _map_slots(
    tokens: int,
    most_tokens: int,
    request_starts: Tensor,
    positions: Tensor,
    block_table: Tensor,
    row_length: int,
    block_size: int,
    slots: Tensor,
    *,
    requests: int,
    pad: int,
) -> None:
    """Give each token its slot in the cache. Those past the last request's get `pad`."""
    numbers = torch.arange(tokens, dtype=request_starts.dtype, device=slots.device)
    rows = torch.searchsorted(request_starts[1 : requests + 1], numbers, right=True)
    is_padding = rows == requests
    entries = (rows * row_length + positions // block_size).masked_fill_(is_padding, 0)
    found = block_table.view(-1).index_select(0, entries) * block_size + positions % block_size
    slots[:tokens] = found.masked_fill_(is_padding, pad)
    slots[tokens:most_tokens] = pad


class _SlotMappingKernel:
    """Is launched as a Triton kernel is: `kernel[grid](arguments)`."""

    def __getitem__(self, grid: tuple[int]) -> Callable[..., None]:
        def launch(*arguments: Any, **constants: int) -> None:
            if constants["TOTAL_CP_WORLD_SIZE"] != 1:
                raise NotImplementedError("Belay cannot map slots under context parallelism")
            _map_slots(*arguments, requests=grid[0] - 1, pad=constants["PAD_ID"])

        return launch


def _replace_slot_mapping_kernel() -> None:
    import vllm.v1.worker.block_table  # noqa: F401

    # The second module takes the name from the first when it is imported.
    for name in ("vllm.v1.worker.block_table", "vllm_ascend.worker.block_table"):
        if name in sys.modules:
            vars(sys.modules[name])["_compute_slot_mapping_kernel"] = _SlotMappingKernel()
