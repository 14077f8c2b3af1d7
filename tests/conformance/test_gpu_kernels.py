"""A GPU's chains, fused attention and radix sort, in few cases, as each needs its own kernels."""

import numpy as np
import pytest
from support.backends import GENERAL, SPECIALISED
from support.dtypes import BF16, BOOL, F16, F32, I64

from .arguments import Out, Tensor, tensor
from .case import build_case, draw_case, find_difference, find_fault, run_case
from .draw import Draw
from .primitives import noise
from .semantics import convert
from .table.attention.attention import Call, paged
from .table.common.heads import TRIANGLE, UNLIMITED
from .test_passes import _adam, _layer_norm_gradient, _noise


@pytest.fixture(params=["opencl", "cuda"])
def gpu(request, machine):
    if request.param not in machine.backends:
        pytest.skip(f"needs {request.param}")
    return request.param


def _check(machine, gpu, case, threshold):
    machine.using(**{"opencl": [], "cuda": [], gpu: [threshold]}).check({"": case}, (2,))


def _mean_loss(shape):
    return build_case(
        "SmoothL1Loss", [_noise(F16, *shape), _noise(F16, *shape, seed=1), 1, 0.5, Out(F16)]
    )


# Lines of odd lengths have no vectors, so both kinds of kernel add them in one order.
CHAINS = {
    "maps in place, among scalars": lambda: _adam(F16, amsgrad=True, shape=(24, 520)),
    "sums along and across rows": lambda: _layer_norm_gradient(BF16, 67, 131),
    "a sum in parts": lambda: _mean_loss((67, 1031)),
    "the rounds of a loop": lambda: draw_case("LSTM", 0, "plain"),
}


@pytest.mark.parametrize("name", CHAINS)
def test_a_chain_has_the_bits_of_its_steps(acl, gpu, capfd, name):
    case = CHAINS[name]()
    with acl.session(backend=gpu, specialise=GENERAL):
        stepwise = run_case(acl, case)
    with acl.session(backend=gpu, specialise=SPECIALISED, print_plans=1):
        chained = run_case(acl, case)
    # Every value of LSTM's chains is an output.
    sign = "\n    group in one kernel" if "loop" in name else "group in one kernel; registers hold"
    assert sign in capfd.readouterr().err
    assert not find_fault(case, chained, on_gpu=True)
    assert not find_difference(case, stepwise, chained, exact_only=False)


@pytest.mark.parametrize("stride", [1, 2])
def test_many_windows_get_a_thread_each(machine, gpu, stride):
    x, weight = noise(F32, (2, 8, 130 * stride, 128 * stride)), noise(F32, (8, 1, 3, 3), 1)
    geometry = (stride, stride), (1, 1), (1, 1), False, (0, 0), 8
    case = build_case("Convolution", [x, weight, None, *geometry, Out(F32), 0])
    _check(machine, gpu, case, SPECIALISED if stride == 1 else GENERAL)


def _attention(dtype, queries, keys, depth, block_size=0, **options):
    """Two key heads, each shared by three query heads."""
    key, value = (noise(dtype, (1, keys, 2, depth), seed) for seed in (1, 2))
    given = dict.fromkeys(Call._fields[24:37], 0) | {"heads": 6, "key_heads": 2, "scale": 0.004}
    given |= {"before": UNLIMITED, "after": UNLIMITED, "layout": b"BSND"} | options
    call = Call(noise(dtype, (1, queries, 6, depth)), [key], [value], out=Out(dtype), **given)
    call = paged(Draw(0), call, block_size) if block_size else call
    return build_case("FusedInferAttentionScoreV2", list(call[:-1]))


def _decoding():
    """The mask hides whole tiles, and one whole part."""
    hidden = np.random.default_rng(0).random((1, 1, 1, 1100)) < 0.2
    hidden[..., 250:700] = True
    return _attention(F16, 1, 1100, 80, mask=Tensor(BOOL, hidden), sparse_mode=1)


ATTENTION = {
    "a prompt in a band": lambda: _attention(
        BF16, 150, 270, 136, mask=Tensor(BOOL, TRIANGLE), sparse_mode=4, before=100, after=0
    ),
    "decoding in parts": _decoding,
    "a causal prompt": lambda: _attention(
        F16, 333, 333, 64, mask=Tensor(BOOL, TRIANGLE), sparse_mode=2
    ),
    "pages in parts": lambda: _attention(
        BF16, 3, 1100, 64, 48, mask=Tensor(BOOL, TRIANGLE), sparse_mode=3
    ),
    "deep heads": lambda: _attention(BF16, 140, 700, 128),
}


@pytest.mark.parametrize("name", ATTENTION)
def test_large_attention(machine, gpu, name):
    _check(machine, gpu, ATTENTION[name](), SPECIALISED)


@pytest.mark.parametrize("gpu", ["cuda"], indirect=True)
def test_a_large_gradient_of_attention(machine, gpu):
    """PoCL passes this too, but takes half a minute to compile it."""
    _check(machine, gpu, draw_case("FlashAttentionScoreGradV2", 0, "large"), SPECIALISED)


@pytest.mark.parametrize(
    ("dtype", "shape", "axis"), [(F32, (2, 140_001), 1), (BF16, (17_000, 3), 0)], ids=str
)
def test_a_radix_sort_is_stable(machine, gpu, dtype, shape, axis):
    random = np.random.default_rng(0)
    pool = np.append(
        random.normal(size=3000) * 100, [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0] * 40
    )
    x = tensor(dtype, convert(random.choice(pool, shape), dtype))
    case = build_case("Sort", [x, True, axis, dtype is BF16, Out(dtype), Out(I64)])
    _check(machine, gpu, case, GENERAL if dtype is BF16 else SPECIALISED)
