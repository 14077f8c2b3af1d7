"""The fused calls of vllm-ascend, verl and LLaMA-Factory, each against plain PyTorch on the CPU."""

import torch
import torch_npu
from torch.nn import functional

TOKENS, HIDDEN, INNER, EXPERTS, CHOICES = 9, 64, 32, 6, 2


def close(got, wanted, tolerance):
    slack = tolerance * float(wanted.detach().abs().max())
    torch.testing.assert_close(got.cpu(), wanted, rtol=0, atol=slack, check_dtype=False)


def mixture(x, logits, matrices, experts=range(EXPERTS)):
    weights, chosen = logits.softmax(1).topk(CHOICES)
    shares = torch.zeros_like(logits).scatter(1, chosen, weights)
    return sum(shares[:, [e]] * (x @ matrices[e]) for e in experts)


def grouped(x, matrices, counts, **more):
    options = {"split_item": 2, "group_type": 0, "group_list_type": 1} | more
    return torch_npu.npu_grouped_matmul([x], [matrices], group_list=counts, **options)[0]


def serve(x, logits, matrices, first=0, scales=None):
    """As vllm-ascend does, for the experts from `first` on. With `scales` the matrices are int8."""
    weights, chosen, _ = torch_npu.npu_moe_gating_top_k(logits, CHOICES)
    rows, places, counts, row_scales = torch_npu.npu_moe_init_routing_v2(
        x,
        chosen,
        active_num=TOKENS * CHOICES,
        expert_num=EXPERTS,
        expert_tokens_num_type=1,
        expert_tokens_num_flag=True,
        active_expert_range=[first, EXPERTS],
        quant_mode=-1 if scales is None else 1,
    )
    more = {"scale": [scales], "per_token_scale": [row_scales], "output_dtype": torch.float16}
    results = grouped(rows, matrices[first:], counts, **({} if scales is None else more))
    return torch_npu.npu_moe_token_unpermute(results, places.abs(), weights * (chosen >= first))


def draw():
    shapes = (TOKENS, HIDDEN), (TOKENS, EXPERTS), (EXPERTS, HIDDEN, INNER)
    return [torch.randn(shape) for shape in shapes]


def serving():
    inputs = draw()
    for first in (0, 3):
        got = serve(*(each.npu() for each in inputs), first)
        close(got, mixture(*inputs, range(first, EXPERTS)), 1e-5)


def serving_in_a_graph():
    """Each replay has other groups."""
    on_npu, graph = [each.npu() for each in draw()], torch.npu.NPUGraph()
    with torch.npu.graph(graph):
        got = serve(*on_npu)
    for _ in range(2):
        inputs = draw()
        for own, new in zip(on_npu, inputs, strict=True):
            own.copy_(new)
        graph.replay()
        close(got, mixture(*inputs), 1e-5)


def serving_in_int8():
    x, logits, matrices = draw()
    scales = matrices.abs().amax(1) / 127
    whole = (matrices / scales[:, None]).round().to(torch.int8)
    got = serve(x.half().npu(), logits.npu(), whole.npu(), scales=scales.npu())
    close(got, mixture(x, logits, matrices), 2e-2)


def finalised_routing():
    x, logits, matrices = draw()
    weights, chosen, numbers = torch_npu.npu_moe_gating_top_k_softmax(logits.npu(), k=CHOICES)
    rows, places, in_order = torch_npu.npu_moe_init_routing(x.npu(), numbers, chosen, TOKENS)
    ends = torch_npu.npu_moe_compute_expert_tokens(in_order, EXPERTS).long()
    results = grouped(rows, matrices.npu(), ends, group_list_type=0)
    got = torch_npu.npu_moe_finalize_routing(results, None, None, None, weights, places, chosen)
    close(got, mixture(x, logits, matrices), 1e-5)


def training():
    x, weights = torch.randn(TOKENS, HIDDEN), torch.rand(TOKENS, CHOICES)
    chosen, factors = torch.randint(EXPERTS, weights.shape), torch.randn(EXPERTS, HIDDEN)
    leaves = [each.requires_grad_() for each in (x, weights)]
    on_npu = [each.detach().npu().requires_grad_() for each in leaves]
    rows, places = torch_npu.npu_moe_token_permute(on_npu[0], chosen.int().npu())
    results = rows * factors[chosen.flatten().sort().values].npu()
    torch_npu.npu_moe_token_unpermute(results, places, on_npu[1]).square().sum().backward()
    (x[:, None] * factors[chosen] * weights[..., None]).sum(1).square().sum().backward()
    for got, wanted in zip(on_npu, leaves, strict=True):
        close(got.grad, wanted.grad, 1e-5)


def weight_gradient():
    x, dy, sizes = torch.randn(TOKENS, HIDDEN), torch.randn(TOKENS, INNER), [4, 0, 5]
    got = grouped(x.npu().T, dy.npu(), torch.tensor(sizes).npu(), split_item=3, group_type=2)
    pairs = zip(x.split(sizes), dy.split(sizes), strict=True)
    close(got, torch.stack([a.T @ b for a, b in pairs]), 1e-5)


def listed_products():
    x, matrices = torch.randn(TOKENS, HIDDEN), torch.randn(2, HIDDEN, INNER)
    wanted = torch.cat([x[:4] @ matrices[0], x[4:] @ matrices[1]])
    each = list(matrices.npu())
    parts = torch_npu.npu_grouped_matmul(list(x.npu().split([4, 5])), each, group_type=-1)
    close(torch.cat(parts), wanted, 1e-5)
    [whole] = torch_npu.npu_grouped_matmul([x.npu()], each, group_list=[4, 9], split_item=2)
    close(whole, wanted, 1e-5)


def w8a8_layers():
    x, weight = torch.randn(TOKENS, HIDDEN), torch.randint(-127, 128, (HIDDEN, INNER))
    scale, whole = torch.rand(INNER) / 100, weight.to(torch.int8).npu()
    wanted = x @ (weight * scale)
    values, rows = torch_npu.npu_dynamic_quant(x.bfloat16().npu())
    options = {"pertoken_scale": rows, "output_dtype": torch.bfloat16}
    close(torch_npu.npu_quant_matmul(values, whole, scale.npu(), **options), wanted, 2e-2)

    factor, shift = (torch.full((HIDDEN,), each).half().npu() for each in (25, 3))
    values = torch_npu.npu_quantize(x.half().npu(), factor, shift, torch.qint8, -1, False)
    bias = (-3 * weight.sum(0)).int().npu()
    for dtype in torch.float16, torch.bfloat16:  # for the first, torch_npu packs the scale
        got = torch_npu.npu_quant_matmul(
            values, whole, (scale / 25).npu(), bias=bias, output_dtype=dtype
        )
        close(got, wanted, 3e-2)


def quantised_norms():
    x1, x2, gamma = (torch.randn(shape).bfloat16() for shape in (*[(TOKENS, HIDDEN)] * 2, HIDDEN))
    wanted = functional.rms_norm((x1 + x2).float(), [HIDDEN], gamma.float(), 1e-6)
    inputs, step = [each.npu() for each in (x1, x2, gamma)], torch.full_like(gamma, 1 / 16).npu()
    values, _, total = torch_npu.npu_add_rms_norm_quant(*inputs, step, torch.zeros_like(step))
    close(total, x1 + x2, 0)
    close(torch_npu.npu_anti_quant(values, step), wanted.clamp(-8, 127 / 16), 2e-2)
    values, _, _, scales, _ = torch_npu.npu_add_rms_norm_dynamic_quant(
        *inputs, output_mask=[True, False]
    )
    close(values * scales[:, None], wanted, 1e-2)


def cross_entropy():
    logits, targets = torch.randn(TOKENS, HIDDEN), torch.randint(HIDDEN, (TOKENS,))
    targets[2] = -100
    for reduction in "none", "mean", "sum":
        on_cpu, on_npu = (each.requires_grad_() for each in (logits.clone(), logits.npu()))
        got = torch_npu.npu_cross_entropy_loss(on_npu, targets.npu(), reduction=reduction)[0]
        wanted = functional.cross_entropy(on_cpu, targets, reduction=reduction).reshape(-1)
        for loss in got, wanted:
            loss.square().sum().backward()
        close(got, wanted, 1e-5)
        close(on_npu.grad, on_cpu.grad, 1e-5)


if __name__ == "__main__":
    torch.manual_seed(0)
    for program in (
        serving,
        serving_in_a_graph,
        serving_in_int8,
        finalised_routing,
        training,
        weight_gradient,
        listed_products,
        w8a8_layers,
        quantised_norms,
        cross_entropy,
    ):
        program()
