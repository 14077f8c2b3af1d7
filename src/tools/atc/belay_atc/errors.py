"""The one kind of failure that the command expects."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path


class ConversionError(Exception):
    """Its text is the message for the user."""


def listed(names: Iterable[str], most: int = 12) -> str:
    quoted = [repr(name) for name in names]
    return ", ".join(quoted[:most]) + (", ..." if len(quoted) > most else "")


def read_text(path: Path) -> str:
    """Only names and numbers matter in these files, so comments may have any encoding."""
    return path.read_text(encoding="utf-8-sig", errors="replace")
