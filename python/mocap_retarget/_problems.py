"""Errors and warnings."""

from __future__ import annotations

import json
import sys
import warnings
from collections.abc import Iterable


class RetargetError(Exception):
    """A failure, with its `cause`, and often the `file`, the `place` in it and some `help`.

    Its `kind` is "io", "malformed", "unsupported", "unrecognised", "invalid", or "internal" for a bug.
    """

    def __init__(
        self,
        cause: str,
        kind: str = "invalid",
        file: str | None = None,
        place: str | None = None,
        help: str | None = None,
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.kind = kind
        self.file = file
        self.place = place
        self.help = help

    def __str__(self) -> str:
        line = ": ".join(part for part in (self.file, self.place, self.cause) if part)
        return f"{line}\n  help: {self.help}" if self.help else line


class RetargetWarning(UserWarning):
    """Something that was repaired, assumed or could not be met. The work went on.

    Its `kind` is "file", "skeleton", "capture", "unmet", "unused" or "broken"; or, in a batch, "failed" or "limit".
    Its `subject` is the file or the clip that it is about. A field that does not apply is None.
    """

    def __init__(
        self,
        message: str,
        kind: str = "file",
        subject: str | None = None,
        bone: str | None = None,
        time: float | None = None,
        size: float | None = None,
        unit: str | None = None,
        constraint: str | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.kind = kind
        self.subject = subject
        self.bone = bone
        self.time = time
        self.size = size
        self.unit = unit
        self.constraint = constraint

    def __str__(self) -> str:
        return f"{self.subject}: {self.message}" if self.subject else self.message


def parse_warnings(text: str, subject: str) -> list[RetargetWarning]:
    return [RetargetWarning(subject=subject, **fields) for fields in json.loads(text)]


def issue(found: Iterable[RetargetWarning]) -> None:
    """Issues warnings at the line that called into the package."""
    for warning in found:
        frame = sys._getframe()
        level = 1
        while frame.f_back and frame.f_globals.get("__package__") == __package__:
            frame = frame.f_back
            level += 1
        warnings.warn(warning, stacklevel=level)
