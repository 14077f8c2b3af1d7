"""Reads the file of --insert_op_conf, which has blocks of `aipp_op { key: value }`."""

from __future__ import annotations

import math
import re
from pathlib import Path
from typing import Any

from .errors import ConversionError, read_text

_SWITCHES = "crop padding csc_switch rbuv_swap_switch"
_ABSENT = "resize ax_swap_switch single_line_mode support_rotation"
_WORDS = "aipp_mode input_format related_input_name"
# Patterns of keys, and their values' bounds.
_INTEGERS = {
    r"related_input_rank|max_src_image_size": (0, 2**32),
    r"(src_image_size|crop_size|load_start_pos|resize_output)_[wh]": (0, 4096),
    r"(left|right|top|bottom)_padding_size": (0, 4096),
    r"matrix_r[0-2]c[0-2]": (-32768, 32767),
    r"(in|out)put_bias_[0-2]|mean_chn_[0-3]": (0, 255),
}
_REALS = r"(min_chn|var_reci_chn)_[0-3]|c?padding_value"
_TRUTH = {"true": True, "True": True, "t": True, "1": True}
_TRUTH |= {"false": False, "False": False, "f": False, "0": False}
_TOKEN = re.compile(r"""#.*|"([^"]*)"|'([^']*)'|([{}:]|[^\s{}:,;#]+)""")

Block = dict[str, Any]


def _value(key: str, text: str) -> Any:
    """Raises ValueError."""
    if key in _WORDS.split():
        return text
    if key in _SWITCHES.split() + _ABSENT.split():
        if text not in _TRUTH:
            raise ValueError(f"{key} is {text!r}; it must be true or false")
        if _TRUTH[text] and key in _ABSENT.split():
            raise ValueError(f"{key} is not supported")
        return _TRUTH[text]
    for pattern, (least, most) in _INTEGERS.items():
        if re.fullmatch(pattern, key):
            if re.fullmatch(r"-?\d{1,18}", text) and least <= int(text) <= most:
                return int(text)
            raise ValueError(f"{key} is {text!r}; it must be an integer from {least} to {most}")
    if not re.fullmatch(_REALS, key):
        raise ValueError(f"{key!r} is not supported")
    number = re.fullmatch(r"(-?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)[fF]?", text)
    if not number or not math.fabs(float(number[1])) <= 65504:
        raise ValueError(f"{key} is {text!r}; it must be a number that float16 can hold")
    return float(number[1])


def read_blocks(path: Path) -> list[Block]:
    tokens = [
        (number, match[match.lastindex])
        for number, line in enumerate(read_text(path).split("\n"), 1)
        for match in _TOKEN.finditer(line)
        if match.lastindex
    ]
    tokens.reverse()
    line = 1

    def take(*expected: str) -> str:
        nonlocal line
        if not tokens:
            raise ValueError("the file ends too soon")
        line, word = tokens.pop()
        if expected and word not in expected:
            hint = "; save the file as UTF-8" if "\0" in word else ""
            raise ValueError(f"expected {expected[0]!r}, not {word[:40]!r}{hint}")
        return word

    blocks: list[Block] = []
    try:
        while tokens or not blocks:
            take("aipp_op")
            if take("{", ":") == ":":
                take("{")
            blocks.append({})
            while (key := take()) != "}":
                if key in blocks[-1]:
                    raise ValueError(f"{key} is given twice")
                take(":")
                blocks[-1][key] = _value(key, take())
    except ValueError as error:
        raise ConversionError(f"{path}:{line}: {error}") from None
    return blocks
