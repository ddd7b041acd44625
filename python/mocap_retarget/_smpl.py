"""SMPL's parameters, in their usual shapes, as one array."""

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Floats, floats, shaped
from ._problems import RetargetError

# The joints of a body_pose, to the wrists. SMPL's own has two more, which stand for whole hands.
BODY_JOINTS = 21
HAND_JOINTS = 15


def rotations(
    poses: ArrayLike | None,
    global_orient: ArrayLike | None,
    body_pose: ArrayLike | None,
    left_hand_pose: ArrayLike | None,
    right_hand_pose: ArrayLike | None,
) -> Floats:
    """(T, J, 3), from whole poses or from parts. A part that is left out is at rest."""
    has_hands = left_hand_pose is not None or right_hand_pose is not None
    if poses is not None and global_orient is None and body_pose is None and not has_hands:
        return _vectors(poses, "poses")
    if poses is not None or body_pose is None:
        raise RetargetError("either poses or body_pose is needed", help="give whole poses, or only their parts")
    body = _vectors(body_pose, "body_pose")
    if body.shape[1] not in (BODY_JOINTS, BODY_JOINTS + 2):
        raise RetargetError(f"body_pose has {body.shape[1]} joints", help="give 21 or 23, without the root")

    def part(values: ArrayLike | None, name: str, joints: int) -> Floats:
        shape = (len(body), joints, 3)
        return np.zeros(shape, np.float32) if values is None else shaped(_vectors(values, name), name, *shape)

    root = part(global_orient, "global_orient", 1)
    if not has_hands:
        return np.concatenate([root, body], axis=1)
    left = part(left_hand_pose, "left_hand_pose", HAND_JOINTS)
    right = part(right_hand_pose, "right_hand_pose", HAND_JOINTS)
    return np.concatenate([root, body[:, :BODY_JOINTS], left, right], axis=1)


def _vectors(values: ArrayLike, name: str) -> Floats:
    array = floats(values, name)
    if array.ndim == 2 and array.shape[1] % 3 == 0:
        array = array.reshape(len(array), array.shape[1] // 3, 3)
    return shaped(array, name, "frames", "joints", 3)
