"""Programs for programs.py that compare a feature of torch_npu with PyTorch's CPU."""

import copy
import csv
import itertools
import json
import os
from pathlib import Path

import pytest
import torch
import torch.distributed as dist
import torch.nn.functional as F
import torch_npu
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from torch.utils._pytree import tree_leaves

TOLERANCES = {torch.float32: 1e-4, torch.float16: 1e-2, torch.bfloat16: 6e-2}


def results(function, inputs, device, dtype):
    """The outputs, and then the gradients of the inputs and of a module's parameters."""
    inputs = [each.to(device, dtype, copy=True).requires_grad_() for each in inputs]
    leaves = list(inputs)
    if isinstance(function, nn.Module):
        function = copy.deepcopy(function).to(device, dtype)
        leaves += function.parameters()
    outputs = tree_leaves(function(*inputs))
    weights = [torch.arange(each.numel()).view(each.shape).cos().to(each) for each in outputs]
    gradients = torch.autograd.grad(outputs, leaves, weights, materialize_grads=True)
    return [each.detach().cpu().float() for each in (*outputs, *gradients)]


def agrees(function, *inputs, dtype=torch.float32):
    inputs = [each.to(dtype) for each in inputs]
    got, want = (
        results(function, inputs, "npu", dtype),
        results(function, inputs, "cpu", torch.float),
    )
    tolerance = TOLERANCES[dtype]
    torch.testing.assert_close(
        got, want, rtol=tolerance, atol=tolerance, msg=lambda text: f"{function}: {text}"
    )


class WithStates(nn.Module):
    def __init__(self, layer):
        super().__init__()
        self.layer = layer

    def forward(self, x, *states):
        return self.layer(x, states if len(states) > 1 else states[0])


class Packed(WithStates):
    """Only the parameters and the states have gradients; see the manual's quirks."""

    def forward(self, *states):
        x = torch.arange(45).view(5, 3, 3).sin().to(states[0])
        output, finals = super().forward(pack_padded_sequence(x, [5, 3, 2]), *states)
        if self.layer.bidirectional:
            finals = [each.detach() + 0 * each for each in finals]
        return pad_packed_sequence(output)[0], finals


def recurrent_layers():
    torch.manual_seed(0)
    for kind, layers, both, bias in itertools.product(
        (nn.LSTM, nn.GRU), (1, 2, 3), *[(False, True)] * 2
    ):
        layer = kind(3, 4, layers, bias, batch_first=layers == 2, bidirectional=both)
        states = torch.randn(1 + (kind is nn.LSTM), layers * (1 + both), 3, 4)
        agrees(WithStates(layer), torch.randn((3, 5, 3) if layers == 2 else (5, 3, 3)), *states)
        if kind is nn.LSTM and layers < 3:
            agrees(Packed(kind(3, 4, layers, bias, bidirectional=both)), *states)
    for kind, bias in itertools.product((nn.LSTMCell, nn.GRUCell), (False, True)):
        states = torch.randn(1 + (kind is nn.LSTMCell), 2, 4)
        agrees(WithStates(kind(3, 4, bias)), torch.randn(2, 3), *states)
    agrees(nn.GRU(3, 4), torch.randn(5, 3))
    agrees(nn.GRU(3, 4, 2), torch.randn(1, 1, 3), dtype=torch.float16)
    agrees(nn.LSTM(3, 4), torch.randn(5, 2, 3), dtype=torch.bfloat16)
    agrees(nn.LSTM(3, 4, 2), torch.randn(5, 2, 3), dtype=torch.float16)


def recurrent_layers_in_tiled_formats():
    """They are on by default on a 910 or a 310P. torch_npu then asks for FRACTAL_NZ outputs."""
    torch.manual_seed(0)
    torch.npu.config.allow_internal_format = True
    x = torch.randn(5, 2, 3)
    agrees(nn.LSTM(3, 4, 2, bidirectional=True), x)
    agrees(nn.LSTM(3, 4, bias=False), x, dtype=torch.float16)
    agrees(nn.LSTMCell(3, 4), x[0])
    agrees(nn.GRU(3, 4, 2), x)


def arithmetic_on_a_tiled_result():
    torch.npu.config.allow_internal_format = True
    layer, x = nn.GRU(3, 4).npu(), torch.ones(5, 2, 3, device="npu")
    with pytest.raises(RuntimeError, match=r"operator Tanh;.*allow_internal_format = False"):
        layer(x)[0].tanh()
    torch.npu.config.allow_internal_format = False
    result = layer(x)[0]
    torch.testing.assert_close(result.tanh().cpu(), result.cpu().tanh())


def norms_and_distances():
    torch.manual_seed(0)
    x, y = torch.randn(2, 3, 4), torch.randn(2, 5, 4)
    for order in (4, 0.5, 2.5, -1, -3.5):
        agrees(lambda x, p=order: torch.linalg.vector_norm(x, p, (0, 2), keepdim=True), x)
    agrees(lambda x: x.norm(4), x, dtype=torch.float16)
    for order in (0, 0.5, 1, 2, 3, torch.inf):
        agrees(lambda x, y, p=order: torch.cdist(x, y, p), x, y)
        agrees(lambda x, y, p=order: torch.cdist(x, y, p), x, y[0])


def functions_of_torch_npu():
    x = torch.arange(12.0).view(3, 4).sin()
    on_npu = x.npu()
    pairs = [
        (torch_npu.npu_transpose(on_npu, (1, 0)), x.T),
        (torch_npu.npu_broadcast(on_npu, (2, 3, 4)), x.expand(2, 3, 4)),
        (torch_npu.npu_max(on_npu, 1)[1].long(), x.argmax(1)),
        (torch_npu.npu_min(on_npu, 0)[0], x.amin(0)),
        (
            torch_npu.npu_softmax_cross_entropy_with_logits(on_npu, on_npu),
            F.cross_entropy(x, x, reduction="none"),
        ),
    ]
    for got, want in pairs:
        torch.testing.assert_close(got.cpu(), want)
    agrees(lambda x: torch_npu.npu_silu(x) if x.is_npu else F.silu(x), x)
    agrees(lambda x: torch_npu.npu_mish(x) if x.is_npu else F.mish(x), x)


def complex_numbers():
    def spectrum(wave):
        z = torch.stft(wave, 16, window=torch.hann_window(16).to(wave), return_complex=True)
        return torch.view_as_real(((z / 8).exp() ** 2).cumsum(0).sqrt())

    agrees(spectrum, torch.arange(64.0).sin())


def synchronised_batch_norm():
    rank = 0 if (child := os.fork()) else 1
    torch.npu.set_device(rank)
    store = f"file://{Path('batch_norm.store').resolve()}"
    dist.init_process_group("hccl", init_method=store, rank=rank, world_size=2)
    numbers = torch.arange(360.0).view(5, 3, 4, 6)
    images, weights = (1.7 * numbers).sin(), numbers.cos()
    mine = slice(3, 5) if rank else slice(3)
    whole, plain = images.clone().requires_grad_(), nn.BatchNorm2d(3)
    part, shared = images[mine].npu().requires_grad_(), nn.SyncBatchNorm(3).npu()
    want, got = plain(whole), shared(part)
    want.backward(weights)
    got.backward(weights[mine].npu())
    dist.all_reduce(shared.weight.grad)
    torch.testing.assert_close(
        [each.cpu() for each in (got, part.grad, shared.running_var, shared.weight.grad)],
        [want[mine], whole.grad[mine], plain.running_var, plain.weight.grad],
        rtol=1e-4,
        atol=1e-4,
    )
    dist.destroy_process_group()
    if rank == 0:
        assert os.waitpid(child, 0)[1] == 0


def compiled_model():
    model = nn.Sequential(nn.Linear(8, 8), nn.ReLU(), nn.LayerNorm(8))
    compiled = torch.compile(copy.deepcopy(model).npu(), backend="npugraph_ex")
    with torch.no_grad():
        for x in torch.randn(3, 4, 8):
            torch.testing.assert_close(compiled(x.npu()).cpu(), model(x), rtol=1e-4, atol=1e-4)


def profiled_steps():
    profiler, layer = torch_npu.profiler, nn.GRU(3, 4).npu()
    x = torch.ones(5, 2, 3, device="npu")
    with profiler.profile(
        schedule=profiler.schedule(wait=1, warmup=1, active=2, repeat=1),
        on_trace_ready=profiler.tensorboard_trace_handler("profile"),
    ) as profile:
        for _ in range(5):
            layer(x)[0].tanh()
            profile.step()
    (folder,) = Path("profile").glob("*/ASCEND_PROFILER_OUTPUT")
    with (folder / "kernel_details.csv").open() as file:
        rows = [(row["Step Id"], row["Name"]) for row in csv.DictReader(file)]
    wanted = [(step, name) for step in "23" for name in ("DynamicGRUV2", "aclnnTanh")]
    assert [row for row in rows if row in wanted or row[1] == "aclnnTanh"] == wanted
    with (folder / "operator_details.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["Name"] == "aten::tanh"]
    assert [float(row["Device Total Duration(us)"]) > 0 for row in rows] == [True, True]
    names = {event["name"] for event in json.loads((folder / "trace_view.json").read_text())}
    assert names >= {"aten::tanh", "aclnnTanh", "torch_to_npu"}


def missing_operators():
    x = torch.ones(4, 64, device="npu", dtype=torch.float16)
    with pytest.raises(
        RuntimeError, match=r"^Belay lacks aclnnMhcSinkhorn\. (?s:.*)not in libopapi"
    ):
        torch_npu.npu_mhc_sinkhorn(x.float().view(16, 4, 4))
    with pytest.raises(
        RuntimeError, match=r"^Belay lacks an operator that this call of npu_rms_norm_d"
    ):
        torch_npu.npu_rms_norm_dynamic_mx_quant(x, x[0])
    with pytest.raises(RuntimeError, match=r"^Only contiguous_format or preserve_format"):
        x.view(2, 2, 8, 8).to(torch.int, memory_format=torch.channels_last)
