"""One take on one character."""

from __future__ import annotations

import json
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Floats, floats, read_only
from ._problems import RetargetWarning, parse_warnings

if TYPE_CHECKING:
    from ._character import Character


class Contact(TypedDict):
    """A time, in seconds, in which a part such as "left foot" rests at some height, either `stuck` or sliding."""

    part: str
    start: float
    end: float
    stuck: bool
    height: float


class Motion:
    """What `Character.retarget` gives. A notebook plays it.

    Its arrays have T `frames` and the J nodes of `Character.joint_names`. They are in the character's world as glTF
    has it: metres, right-handed, Y up. Quaternions are x, y, z, w.
    """

    def __init__(self, character: Character, native: _native.Motion) -> None:
        self.character = character
        self._native = native
        self.name, self.frames, self.fps, self.duration, self.is_loop = native.facts()

    @property
    def times(self) -> Floats:
        """(T,): the time of each frame, in seconds."""
        return np.arange(self.frames, dtype=np.float32) / np.float32(self.fps)

    @property
    def positions(self) -> Floats:
        """(T, J, 3): each node's place in the world."""
        return self._world[0]

    @property
    def rotations(self) -> Floats:
        """(T, J, 4): each node's rotation in the world."""
        return self._world[1]

    @property
    def local_positions(self) -> Floats:
        """(T, J, 3): each node's translation on its parent, in the parent's units."""
        return self._local[0]

    @property
    def local_rotations(self) -> Floats:
        """(T, J, 4): each node's rotation on its parent."""
        return self._local[1]

    @property
    def contacts(self) -> list[Contact]:
        """When each part of the body rests on something, by part and then by time."""
        return list(json.loads(self._native.contacts()))

    @property
    def choices(self) -> list[str]:
        """What the edits chose by themselves, in words."""
        return self._native.choices()

    @property
    def warnings(self) -> list[RetargetWarning]:
        """What was repaired in the take, what could not be met, and what looks broken."""
        return parse_warnings(self._native.warnings(), self.name)

    def report(self) -> dict[str, Any]:
        """Measures the motion ("after"), a plain transfer of its take ("before"), and how much "contact" it has."""
        return dict(json.loads(self._native.report()))

    def vertices(
        self, times: ArrayLike | None = None, method: Literal["linear", "dual-quaternion", "rigid"] = "linear"
    ) -> Floats:
        """The skinned vertices in the world: (T, V, 3) for all frames or for some times, and (V, 3) for one time."""
        seconds = self.times if times is None else floats(times, "times")
        count, buffer = self._native.vertices(seconds.tobytes(), method)
        return buffer.view(np.float32).reshape(*seconds.shape, count, 3)

    def triangles(self) -> NDArray[np.uint32]:
        """(F, 3): the indices of each triangle's `vertices`, anticlockwise from outside."""
        return self._native.triangles().view(np.uint32).reshape(-1, 3)

    def __repr__(self) -> str:
        return f"<Motion {self.name!r}: {self.frames} frames at {self.fps:g} fps>"

    def _repr_html_(self) -> str:
        return self.character.preview(self)._repr_html_()

    @cached_property
    def _world(self) -> tuple[Floats, Floats]:
        return self._poses(in_world=True)

    @cached_property
    def _local(self) -> tuple[Floats, Floats]:
        return self._poses(in_world=False)

    def _poses(self, in_world: bool) -> tuple[Floats, Floats]:
        positions, rotations = self._native.poses(in_world)
        return read_only(positions, self.frames, -1, 3), read_only(rotations, self.frames, -1, 4)
