"""Losses with a margin, against PyTorch's in float64."""

import numpy as np
import torch
from support.dtypes import FLOATS

from ...arguments import Out
from ...expected import Expected
from ..common.autograd import in_double, near, uniform
from ..common.indices import brief, draw_index


def _draw_multilabel(draw):
    dtype, classes = draw.dtype(FLOATS), draw.choice((3, 7, 20))
    shape = (draw.choice((2, 5)), classes) if draw.size == "plain" or draw.flag() else (classes,)
    labels = draw_index(draw, classes + 1, shape)
    labels.values -= 1
    scores = uniform(draw, dtype, shape, -2, 2)
    return [scores, labels, draw.randint(0, 2), Out(dtype), Out(dtype)]


def _multilabel(scores, labels, reduction, *_):
    listed = torch.tensor(labels.values.astype(np.int64))
    forward = torch.ops.aten.multilabel_margin_loss_forward
    loss, marks = (each.numpy() for each in forward(in_double(scores), listed, reduction))
    return near(loss, scores.dtype, 32, np.abs(loss) + 1), Expected(marks, scores.dtype)


ENTRIES = {"MultilabelMarginLoss": brief(_draw_multilabel, _multilabel)}
