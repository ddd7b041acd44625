"""A take, from a file or from arrays."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from . import _native, _smpl
from ._arrays import floats, shaped
from ._problems import RetargetError, RetargetWarning, issue, parse_warnings
from ._settings import Map, Path, native_map


class Take:
    """A capture or an animation whose skeleton has been recognised."""

    def __init__(
        self,
        path: Path,
        *,
        animation: str | None = None,
        actor: str | int | None = None,
        source_fps: float | None = None,
        map: Map | None = None,
        allow_outside_files: bool = False,
    ) -> None:
        """Reads one take from a file. If it has several animations or moving actors, one must be chosen."""
        reading = _native.Reading(allow_outside_files, animation, None if actor is None else str(actor), source_fps)
        self._native = _native.Take(path, native_map(map), reading)
        issue(parse_warnings(self._native.warnings(), os.fspath(path)))

    @classmethod
    def from_positions(
        cls,
        joints: ArrayLike,
        fps: float,
        names: Sequence[str] | None = None,
        name: str = "take",
        map: Map | None = None,
    ) -> Take:
        """Makes a take of joint positions (T, J, 3), in any one unit and with any axis up. NaN is a gap.

        Without `names`, the layout is told from the number of joints.
        """
        positions = shaped(joints, "joints", "frames", "joints", 3)
        listed = [] if names is None else list(names)
        points = positions.shape[1]
        return cls._new(_native.Take.from_positions(name, listed, points, positions.tobytes(), fps, native_map(map)))

    @classmethod
    def from_smpl(
        cls,
        poses: ArrayLike | None = None,
        trans: ArrayLike | None = None,
        fps: float = 30,
        *,
        global_orient: ArrayLike | None = None,
        body_pose: ArrayLike | None = None,
        left_hand_pose: ArrayLike | None = None,
        right_hand_pose: ArrayLike | None = None,
        transl: ArrayLike | None = None,
        name: str = "take",
        map: Map | None = None,
    ) -> Take:
        """Makes a take of SMPL, SMPL-H or SMPL-X rotation vectors in radians, given as whole `poses` or by parts.

        Each is (T, 3J) or (T, J, 3). `trans`, or `transl`, is (T, 3) in metres.
        """
        if trans is not None and transl is not None:
            raise RetargetError("trans and transl are the same thing", help="give one of them")
        turns = _smpl.rotations(poses, global_orient, body_pose, left_hand_pose, right_hand_pose)
        frames, joints, _ = turns.shape
        travel = transl if trans is None else trans
        places = b"" if travel is None else shaped(travel, "the translation", frames, 3).tobytes()
        return cls._new(_native.Take.from_smpl(name, joints, turns.tobytes(), places, fps, native_map(map)))

    @classmethod
    def from_arrays(
        cls,
        names: Sequence[str],
        parents: ArrayLike,
        offsets: ArrayLike,
        rotations: ArrayLike,
        translations: ArrayLike | None = None,
        *,
        fps: float,
        name: str = "take",
        map: Map | None = None,
    ) -> Take:
        """Makes a take of any skeleton, in any one unit and with any axis up.

        `parents` (J,) are indices of earlier joints, or -1 for a root. `offsets` (J, 3) are the joints' places on their
        parents. `rotations` (T, J, 4) are on the parents, as x, y, z, w. `translations` replace the offsets in each
        frame: (T, 3) for the first joint, or (T, J, 3) for all.
        """
        joints = len(names)
        indices = [None if index < 0 else int(index) for index in shaped(parents, "parents", joints)]
        skeleton = (list(names), indices, shaped(offsets, "offsets", joints, 3).tobytes())
        turns = shaped(rotations, "rotations", "frames", joints, 4)
        places = b""
        if translations is not None:
            given = floats(translations, "translations")
            places = shaped(given, "translations", len(turns), *([joints, 3] if given.ndim == 3 else [3])).tobytes()
        return cls._new(_native.Take.from_arrays(name, skeleton, turns.tobytes(), places, fps, native_map(map)))

    @staticmethod
    def animations(path: Path) -> list[str]:
        """The names by which the motions of a file are chosen. A BVH file has none."""
        return _native.Take.animations(path)

    @property
    def name(self) -> str:
        """The name that its motions get."""
        return self._native.name()

    @property
    def warnings(self) -> list[RetargetWarning]:
        """What was repaired or assumed in reading it."""
        return parse_warnings(self._native.warnings(), self.name)

    def cut(self, name: str, start: float = 0.0, end: float | None = None) -> Take:
        """A part between two times in seconds, both included. All parts keep the calibration of the whole."""
        return self._of(self._native.cut(name, start, end))

    def calibrated_by(self, reference: Take) -> Take:
        """The take with the calibration of another of the same skeleton, so that their equal poses stay equal."""
        return self._of(self._native.calibrated_by(reference._native))

    def inspect(self) -> dict[str, Any]:
        """What was recognised, as in `retarget inspect --json`."""
        return dict(json.loads(self._native.inspection()))

    def __repr__(self) -> str:
        return f"<Take {self.name!r}>"

    @classmethod
    def _of(cls, native: _native.Take) -> Take:
        take = cls.__new__(cls)
        take._native = native
        return take

    @classmethod
    def _new(cls, native: _native.Take) -> Take:
        take = cls._of(native)
        issue(take.warnings)
        return take
