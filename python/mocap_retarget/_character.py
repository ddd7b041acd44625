"""A character, and what it does with takes and motions."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from . import _native
from ._motion import Motion
from ._preview import Preview
from ._problems import RetargetError, RetargetWarning, issue, parse_warnings
from ._settings import Map, Path, Recipe, Tables, native_map, native_recipe, recipe_key
from ._take import Take

# The keys of a recipe that bear on a take once it is read.
MOTION_KEYS = {*_native.Recipe.option_keys(), "edit", "clip", "override"}


class Character:
    """A rigged mesh whose skeleton has been recognised. Any number of threads may share one."""

    def __init__(
        self, path: Path, *, map: Map | None = None, skeleton: bool = False, allow_outside_files: bool = False
    ) -> None:
        """Reads a .gltf, .glb, .vrm or .fbx file. With `skeleton` it may be a .bvh, and outputs have no mesh."""
        self._path = os.fspath(path)
        self._native = _native.Character(path, native_map(map), _native.Reading(allow_outside_files), skeleton)
        issue(self.warnings)

    def retarget(self, take: Take | Path, recipe: Recipe | None = None, **options: Any) -> Motion:
        """Puts one clip on the character. The `options` are a recipe's keys, and win over those of `recipe`."""
        return self._retarget(take, recipe, options, wants_one=True)[0]

    def retarget_all(self, take: Take | Path, recipe: Recipe | None = None, **options: Any) -> list[Motion]:
        """Gives a motion for each clip: every animation and moving actor of a file, or each `clip` of the recipe."""
        return self._retarget(take, recipe, options, wants_one=False)

    def save(
        self,
        motions: Motion | Iterable[Motion],
        path: Path,
        *,
        replace: bool = False,
        animation_only: bool = False,
        drop_animations: bool = False,
    ) -> None:
        """Writes the motions as .glb, .gltf, .fbx, .vrm, .vrma or .bvh. The file appears whole or not at all."""
        said = self._native.save(_natives(motions), path, (replace, animation_only, drop_animations))
        issue(parse_warnings(said, self._path))

    def to_bytes(
        self,
        motions: Motion | Iterable[Motion],
        format: str = "glb",
        *,
        replace: bool = False,
        animation_only: bool = False,
        drop_animations: bool = False,
    ) -> bytes:
        """Gives what `save` would write to a file with this extension."""
        saving = (replace, animation_only, drop_animations)
        data, said = self._native.to_bytes(_natives(motions), f"<bytes>.{format}", saving)
        issue(parse_warnings(said, self._path))
        return data

    def preview(self, motions: Motion | Iterable[Motion] = ()) -> Preview:
        """A page that plays the motions, or shows the rest pose. A notebook displays it."""
        page, said = self._native.page(_natives(motions))
        issue(parse_warnings(said, self._path))
        return Preview(page.decode())

    def save_preview(
        self,
        motions: Motion | Iterable[Motion],
        path: Path,
        *,
        width: int | None = None,
        height: int | None = None,
        view: str | float = "three-quarter",
        compare: bool = False,
        focus: str | Sequence[str] = (),
    ) -> None:
        """Writes a page (.html), a contact sheet (.png) or a .gif, as `retarget preview` does."""
        picture = _native.Picture(width, height, str(view), compare, [focus] if isinstance(focus, str) else list(focus))
        issue(parse_warnings(self._native.save_preview(_natives(motions), path, picture), self._path))

    @cached_property
    def joint_names(self) -> tuple[str, ...]:
        """The name of every node, parents first. This is the order of a motion's arrays."""
        return tuple(joint["name"] for joint in self.inspect()["joints"])

    @cached_property
    def parents(self) -> tuple[int, ...]:
        """The index of each node's parent in that order, or -1 for a root."""
        joints = self.inspect()["joints"]
        order = _order(joints)
        return tuple(order.get(joint["parent"], -1) for joint in joints)

    @cached_property
    def roles(self) -> dict[str, int]:
        """The index in that order of the joint that has each role, by VRM's names, such as "leftFoot"."""
        found = self.inspect()
        order = _order(found["joints"])
        return {entry["role"]: order[entry["joint"]["index"]] for entry in found["roles"]}

    @property
    def warnings(self) -> list[RetargetWarning]:
        """What was repaired or assumed in reading it."""
        return parse_warnings(self._native.warnings(), self._path)

    def inspect(self) -> dict[str, Any]:
        """What was recognised, as in `retarget inspect --json`."""
        return dict(json.loads(self._native.inspection()))

    def __repr__(self) -> str:
        return f"<Character {self._path!r}>"

    def _retarget(self, take: Take | Path, recipe: Recipe | None, options: Tables, wants_one: bool) -> list[Motion]:
        native = native_recipe(recipe, options)
        for word, value in options.items():
            if value is not None and recipe_key(word) not in MOTION_KEYS:
                help = "give what is about reading to Take, about writing to save, and limits to batch"
                raise RetargetError(f"{word} has no effect here", help=help)
        source = take._native if isinstance(take, Take) else os.fspath(take)
        motions = []
        for made, said in self._native.retarget(source, native, wants_one):
            motion = Motion(self, made)
            issue(parse_warnings(said, motion.name) + motion.warnings)
            motions.append(motion)
        return motions


def _natives(motions: Motion | Iterable[Motion]) -> list[_native.Motion]:
    listed = [motions] if isinstance(motions, Motion) else list(motions)
    if not all(isinstance(motion, Motion) for motion in listed):
        raise TypeError("motions must be what Character.retarget returns")
    return [motion._native for motion in listed]


def _order(joints: list[dict[str, Any]]) -> dict[int, int]:
    """Each joint's place in the list, by its index in the file."""
    return {joint["index"]: place for place, joint in enumerate(joints)}
