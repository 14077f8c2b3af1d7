"""Loss functions, against float64."""

import numpy as np
import torch
from support.dtypes import BF16, F16, F32, I64

from ...arguments import Out, Tensor, tensor
from ...draw import Discard
from ...expected import Expected, ulps
from ...semantics import convert, in_torch
from ..common.entry import Entry
from ..common.products import finite, wide

ULPS = 32


def _draw_cross_entropy(draw):
    dtype, shape = draw.dtype((F16, BF16, F32)), draw.shape(min_rank=2)[:2]
    logits = draw.numpy.standard_normal(shape) * draw.choice((1, 5)) + draw.choice((0, 200))
    labels = draw.numpy.random(shape)
    if draw.flag():
        labels = labels == labels.max(1, keepdims=True, initial=0)
    tensors = [Tensor(dtype, convert(values, dtype)) for values in (logits, labels)]
    return [*tensors, Out(dtype), Out(dtype)]


def _cross_entropy(logits, labels, *_outs):
    weights = labels.values.astype(np.float64)
    logs = in_torch(torch.log_softmax, logits.values.astype(np.float64), 1)
    # A logarithm near 0 has the absolute error of the sum that it comes from.
    sizes, shares = 1 - logs, np.exp(logs)
    loss_tolerance = ulps(ULPS, (weights * sizes).sum(1), np.float32)
    gradient_tolerance = ulps(ULPS, shares * sizes + weights, np.float32)
    return (
        Expected(-(weights * logs).sum(1), logits.dtype, loss_tolerance, signed_zeros=False),
        Expected(shares - weights, logits.dtype, gradient_tolerance, signed_zeros=False),
    )


def _draw_classes(draw):
    """Returns the logits, the targets and their weights, and the options."""
    logits = _draw_cross_entropy(draw)[0]
    if 0 in logits.shape:
        raise Discard
    samples, classes = logits.shape
    ignored = draw.choice((-100, -100, 0))
    targets = draw.numpy.integers(0, classes, samples)
    targets[draw.numpy.random(samples) < 0.2] = ignored
    weights = draw.optional(tensor(F32, draw.numpy.uniform(0.1, 1, classes)))
    options = [draw.choice((b"none", b"mean", b"sum")), ignored, draw.choice((0.0, 0.0, 0.1)), 0.0]
    return logits, [tensor(I64, targets), weights], options


def _loss(logits, targets, weights, reduction, ignored, smoothing):
    return torch.nn.functional.cross_entropy(
        logits,
        torch.tensor(targets.values),
        weights and torch.tensor(wide(weights)),
        reduction=reduction.decode(),
        ignore_index=ignored,
        label_smoothing=smoothing,
    ).reshape(-1)


def _draw_class_loss(draw):
    logits, targets, options = _draw_classes(draw)
    return [logits, *targets, *options, False, Out(logits.dtype), Out(logits.dtype), None, None]


def _class_loss(logits, targets, weights, *options):
    loss = _loss(torch.tensor(wide(logits)), targets, weights, *options[:3]).numpy()
    logs = in_torch(torch.log_softmax, wide(logits), 1)
    floor = len(logs) if options[0] == b"sum" else 1
    return (
        Expected(loss, logits.dtype, ulps(ULPS, loss + floor, np.float32), signed_zeros=False),
        Expected(logs, logits.dtype, ulps(ULPS, 1 - logs, np.float32), signed_zeros=False),
    )


def _draw_class_gradient(draw):
    logits, targets, options = _draw_classes(draw)
    logs = Tensor(logits.dtype, convert(in_torch(torch.log_softmax, wide(logits), 1), logits.dtype))
    dy = finite(draw, logs.dtype, logs.shape[:1] if options[0] == b"none" else (1,))
    return [dy, logs, *targets, None, None, *options, Out(logs.dtype)]


def _class_gradient(dy, logs, targets, weights, _dz, _lse, *options):
    """Rounded logarithms give shares that do not add up to 1, which the operator keeps.

    The gradient is linear in the shares, so PyTorch's at two sets of logits determine it.
    """
    probes = []
    for first_logit in (-200, 0):
        logits = torch.zeros(logs.shape, dtype=torch.float64)
        logits[:, 0] = first_logit
        logits.requires_grad_()
        _loss(logits, targets, weights, *options[:3]).backward(torch.tensor(wide(dy)))
        probes.append(logits.grad.numpy())
    classes, shares = logs.shape[1], np.exp(wide(logs))
    if classes == 1:
        raise Discard
    whole = (probes[1] - probes[0])[:, :1] * classes
    mass = whole / classes - probes[1]
    size = np.abs(whole) * (shares + 1e-7) + np.abs(mass)
    want = np.where((targets.values != options[1])[:, None], whole * shares - mass, 0)
    return Expected(want, logs.dtype, ulps(ULPS, size, np.float32), signed_zeros=False)


ENTRIES = {
    "SoftmaxCrossEntropyWithLogits": Entry(_draw_cross_entropy, _cross_entropy),
    "CrossEntropyLoss": Entry(_draw_class_loss, _class_loss, (2, 10, 11)),
    "CrossEntropyLossGrad": Entry(_draw_class_gradient, _class_gradient, (3, 4, 5)),
}
