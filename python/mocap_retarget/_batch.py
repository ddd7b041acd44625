"""A library of takes, on all cores."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from . import _native
from ._problems import RetargetWarning, issue
from ._settings import Path, Recipe, native_recipe, paths


def batch(
    takes: Path | Sequence[Path],
    character: Path,
    output: Path,
    recipe: Recipe | None = None,
    *,
    report: Path | Sequence[Path] = (),
    measure: bool = False,
    skeleton: bool = False,
    force: bool = False,
    jobs: int | None = None,
    progress: Callable[[int, int], object] | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Converts files, folders and globs as the command does, and returns the JSON report as plain data.

    The `options` are a recipe's keys, and win over those of `recipe`. Clips are measured for a `report` or a limit, or
    with `measure`. `progress` is told how many clips are done, and of how many. A clip that fails is listed under
    "failed" and gives a warning, while the rest go on.
    """
    files = (paths(takes), character, output, paths(report))
    text, unchanged = _native.batch(files, native_recipe(recipe, options), (skeleton, force, measure), jobs, progress)
    outcome: dict[str, Any] = json.loads(text)
    for clip, is_unchanged in zip(outcome["clips"], unchanged):
        clip["unchanged"] = is_unchanged
    issue(_warnings(outcome))
    return outcome


def _warnings(outcome: dict[str, Any]) -> Iterator[RetargetWarning]:
    for warning in outcome["warnings"]:
        fields = dict(warning)
        yield RetargetWarning(subject=fields.pop("file"), **fields)
    for clip in outcome["clips"]:
        for fields in clip["warnings"]:
            yield RetargetWarning(subject=clip["name"], **fields)
        for flaw in clip["over_limits"]:
            message = f"{flaw['fault']} of {flaw['value']} is over its limit of {flaw['limit']}"
            yield RetargetWarning(message, "limit", clip["name"], flaw.get("bone"), flaw.get("time"))
    for failure in outcome["failed"]:
        yield RetargetWarning(failure["error"], "failed", failure["name"])
