"""Matrix products, norms, attention and convolution."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import torch
from elementwise_cases import DTYPES, Peers
from measure import Case, Contest
from support.acl import Handle
from torch.nn import functional
from workbench import Workbench

ACL_INT4 = 29
GROUP = 32
TOLERANCES = {torch.float32: 1e-5, torch.float16: 2e-3, torch.bfloat16: 2e-2}


def onednn_product(a: torch.Tensor, b: torch.Tensor) -> Callable[[], object]:
    """Both operands are handed over in oneDNN's own layout, which is left out of its time."""
    linear = torch._C._nn.mkldnn_linear
    return partial(linear, a.to_mkldnn(), b.T.contiguous().to_mkldnn())


def square_product(dtype: torch.dtype, bench: Workbench) -> Contest:
    a, b = (bench.random(1024, 1024, dtype=dtype) for _ in range(2))
    out = bench.empty(1024, 1024, dtype=dtype)
    wide = [bench.empty(1024, 1024).copy_(x) for x in (a, b, out)]
    peers: Peers = {}
    rivals = {}
    if dtype == torch.float32:
        peers["OpenBLAS"] = partial(np.matmul, a.numpy(), b.numpy(), out=out.numpy())
        peers["oneDNN"] = onednn_product(a, b)
        peers["PyTorch"] = partial(torch.mm, a, b, out=out)
    else:
        rivals["Belay f32"] = bench.operator("Mm", [*wide, 0])
        # Without these instructions PyTorch takes seconds.
        if dtype == torch.bfloat16 and torch.cpu._is_avx512_bf16_supported():
            peers["PyTorch"] = partial(torch.mm, a, b, out=out)
    return Contest(
        "Mm", [a, b, out, 0], out, peers, 0, TOLERANCES[dtype], wide[0] @ wide[1], rivals
    )


def vector_product(dtype: torch.dtype, transposed: bool, bench: Workbench) -> Contest:
    rows, columns = 4096, 16384
    x, out = bench.random(1, rows, dtype=dtype), bench.empty(1, columns, dtype=dtype)
    if transposed:
        weight = bench.random(columns, rows, dtype=dtype).T
    else:
        weight = bench.random(rows, columns, dtype=dtype)
    peers: Peers = {"PyTorch": partial(torch.mm, x, weight, out=out)}
    if dtype == torch.float32:
        peers["OpenBLAS"] = partial(np.matmul, x.numpy(), weight.numpy(), out=out.numpy())
    wanted = x.float() @ weight.float()
    return Contest("Mm", [x, weight, out, 0], out, peers, weight.nbytes, TOLERANCES[dtype], wanted)


def quantised_vector_product(bits: int, bench: Workbench) -> Contest:
    rows, columns = 4096, 32768
    x, out = (
        bench.random(1, rows, dtype=torch.float16),
        bench.empty(1, columns, dtype=torch.float16),
    )
    stored = bench.random(columns, rows * bits // 8, dtype=torch.int8)
    scales = bench.random(columns, rows // GROUP, dtype=torch.float16).mul_(0.01)
    weight: torch.Tensor | Handle = stored.T
    values = stored
    if bits == 4:
        weight = bench.acl.tensor(stored.data_ptr(), ACL_INT4, (rows, columns), (1, rows))
        values = torch.stack([stored << 4 >> 4, stored >> 4], dim=2)
    wanted = (values.view(columns, -1, GROUP) * scales.float()[..., None]).flatten(1) @ x[0].float()
    arguments = [x, weight, scales.T, None, None, None, None, GROUP, out]
    moved = stored.nbytes + scales.nbytes
    return Contest("WeightQuantBatchMatmulV2", arguments, out, {}, moved, 2e-3, wanted[None])


def norm(name: str, rows: int, bench: Workbench) -> Contest:
    x, out, scales = bench.random(rows, 4096), bench.empty(rows, 4096), bench.empty(rows, 1)
    weight, bias = bench.random(4096), bench.random(4096)
    if name == "RmsNorm":
        peer = partial(functional.rms_norm, x, [4096], weight, 1e-5)
        arguments: list[object] = [x, weight, 1e-5, out, scales]
    else:
        peer = partial(functional.layer_norm, x, [4096], weight, bias, 1e-5)
        arguments = [x, [4096], weight, bias, 1e-5, out, None, scales]
    return Contest(name, arguments, out, {"PyTorch": peer}, tolerance=1e-5)


def group_norm(bench: Workbench) -> Contest:
    x, out = bench.random(4, 128, 32, 32), bench.empty(4, 128, 32, 32)
    weight, bias, statistics = bench.random(128), bench.random(128), bench.empty(2, 4, 32)
    arguments = [x, weight, bias, 4, 128, 1024, 32, 1e-5, out, *statistics]
    peer = partial(functional.group_norm, x, 32, weight, bias, 1e-5)
    return Contest("GroupNorm", arguments, out, {"PyTorch": peer}, tolerance=1e-5)


def attention(
    dtype: torch.dtype,
    queries: int,
    keys: int,
    causal: bool,
    bench: Workbench,
    heads: int = 8,
    size: int = 64,
) -> Contest:
    query = bench.random(1, heads, queries, size, dtype=dtype)
    key, value = (bench.random(1, heads, keys, size, dtype=dtype) for _ in range(2))
    out = bench.empty(*query.shape, dtype=dtype)
    mask = bench.empty(2048, 2048, dtype=torch.bool).fill_(True).triu_(1) if causal else None
    tensors = [query, [key], [value], None, mask, *[None] * 19]
    options = [heads, size**-0.5, 65535, 65535, b"BNSD", 0, 2 * causal, 0, 0, 0, False, 0, 0]
    peer = partial(functional.scaled_dot_product_attention, query, key, value, is_causal=causal)
    arguments = [*tensors, *options, out, None]
    return Contest(
        "FusedInferAttentionScoreV2", arguments, out, {"PyTorch": peer}, 0, TOLERANCES[dtype]
    )


def paged_attention(heads: tuple[int, int], size: int, keys: int, bench: Workbench) -> Contest:
    """A step of decoding for 8 sequences. PyTorch gets the same keys without pages, as a view."""
    batch, block, dtype = 8, 128, torch.bfloat16
    query = bench.random(batch, heads[0], size, dtype=dtype)
    blocks = batch * keys // block
    caches = [bench.random(blocks, block, heads[1] * size, dtype=dtype) for _ in range(2)]
    table = bench.empty(batch, blocks // batch, dtype=torch.int32)
    table.view(-1).copy_(torch.arange(blocks))
    out = bench.empty(*query.shape, dtype=dtype)
    mask = bench.empty(2048, 2048, dtype=torch.bool).fill_(True).triu_(1)
    lengths = [list(range(1, batch + 1)), [keys] * batch]
    tensors = [query, caches[:1], caches[1:], None, mask, *lengths, *[None] * 7, table, *[None] * 9]
    options = [heads[0], size**-0.5, 65535, 65535, b"TND", heads[1], 3, 0, block, 0, False, 0, 0]
    key, value = (cache.view(batch, keys, heads[1], size).transpose(1, 2) for cache in caches)

    def peer() -> torch.Tensor:
        attend = functional.scaled_dot_product_attention
        return attend(query[:, :, None], key, value, enable_gqa=True)[:, :, 0]

    arguments = [*tensors, *options, out, None]
    return Contest(
        "FusedInferAttentionScoreV2", arguments, out, {"PyTorch": peer}, 0, TOLERANCES[dtype]
    )


def convolution(
    channels: tuple[int, int], side: int, taps: int, stride: int, groups: int, bench: Workbench
) -> Contest:
    x = bench.random(4, channels[0], side, side)
    weight = bench.random(channels[1], channels[0] // groups, taps, taps)
    bias, pad = bench.random(channels[1]), taps // 2
    peer = partial(functional.conv2d, x, weight, bias, stride, pad, 1, groups)
    out = bench.empty(*peer().shape)
    arguments = [x, weight, bias, [stride], [pad], [1], False, [0], groups, out, 0]
    return Contest("Convolution", arguments, out, {"PyTorch": peer}, tolerance=1e-5)


def cases() -> Iterator[Case]:
    def case(name: str, prepare: Callable[[Workbench], Contest], group: str) -> Case:
        return Case(name, prepare, frozenset({group}))

    for name in "f32", "f16", "bf16":
        group = "product" if name == "f32" else "half product"
        yield case(f"matmul {name} 1024³", partial(square_product, DTYPES[name]), group)
    for name in "f32", "f16":
        for transposed in False, True:
            prepare = partial(vector_product, DTYPES[name], transposed)
            yield case(f"matvec {name}{', transposed' * transposed}", prepare, "matvec")
    yield case("matvec int8", partial(quantised_vector_product, 8), "matvec")
    yield case("matvec int4", partial(quantised_vector_product, 4), "matvec int4")

    layers: dict[str, Callable[[Workbench], Contest]] = {
        "layer norm 4096 x 4096": partial(norm, "LayerNorm", 4096),
        "layer norm 64 x 4096": partial(norm, "LayerNorm", 64),
        "RMS norm 64 x 4096": partial(norm, "RmsNorm", 64),
        "group norm": group_norm,
        "attention f32 1024": partial(attention, torch.float32, 1024, 1024, False),
        "attention f16 1024, causal": partial(attention, torch.float16, 1024, 1024, True),
        "attention f16 1 x 4096": partial(attention, torch.float16, 1, 4096, False),
        "paged attention, 9 heads of 64, 8 x 256": partial(paged_attention, (9, 3), 64, 256),
        "paged attention, 32 heads of 128, 8 x 2048": partial(paged_attention, (32, 8), 128, 2048),
        "convolution 3 x 3, 64 channels": partial(convolution, (64, 64), 56, 3, 1, 1),
        "convolution 3 x 3, 256 channels": partial(convolution, (256, 256), 14, 3, 1, 1),
        "convolution 1 x 1": partial(convolution, (256, 64), 56, 1, 1, 1),
        "convolution 7 x 7, stride 2": partial(convolution, (3, 64), 224, 7, 2, 1),
        "convolution depthwise": partial(convolution, (128, 128), 56, 3, 1, 128),
    }
    for name, layer in layers.items():
        yield case(name, layer, "layer")
    small_planes = partial(convolution, (960, 960), 7, 3, 1, 960)
    yield case("convolution depthwise, planes of 7 x 7", small_planes, "no target")
