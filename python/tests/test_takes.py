"""Takes from arrays."""

import numpy as np
import pytest

import mocap_retarget as mr

pytestmark = pytest.mark.filterwarnings("ignore::mocap_retarget.RetargetWarning")
LEFT_ELBOW = 18
FRAMES = 12


class Tensor:
    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return self.values


def unaligned(values):
    return np.frombuffer(b"\0" + values.tobytes(), values.dtype, offset=1).reshape(values.shape)


FORMS = {
    "float16": lambda values: values.astype(np.float16),
    "float64": lambda values: values.astype(np.float64),
    "long double": lambda values: values.astype(np.longdouble),
    "int16": lambda values: values.astype(np.int16),
    "big-endian": lambda values: values.astype(">f4"),
    "fortran": np.asfortranarray,
    "strided": lambda values: np.repeat(values, 2, axis=2)[..., ::2],
    "reversed": lambda values: values[::-1].copy()[::-1],
    "unaligned": unaligned,
    "lists": np.ndarray.tolist,
    "tensor": Tensor,
}


def bend_deg(hero, motion, *roles):
    top, middle, end = (motion.positions[:, hero.roles[role]] for role in roles)
    upper, lower = middle - top, end - middle
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(upper, lower), axis=1), (upper * lower).sum(axis=1)))


def test_positions_give_back_the_motion_that_they_came_from(hero, walk, joints):
    motion = hero.retarget(mr.Take.from_positions(joints, fps=30, name="again"), align="none")
    assert (motion.name, motion.frames) == ("again", walk.frames)
    ends = [hero.roles[role] for role in ("head", "leftHand", "rightHand", "leftFoot", "rightFoot")]
    assert np.linalg.norm(motion.positions[:, ends] - walk.positions[:, ends], axis=2).mean() < 0.03
    assert {step["part"] for step in motion.contacts} == {"left foot", "right foot"}
    assert hero.retarget(mr.Take.from_positions(joints, np.int64(20))).duration == pytest.approx(7.5)


@pytest.mark.parametrize("form", FORMS)
def test_every_type_and_stride_gives_the_same_motion(hero, joints, form):
    # Whole millimetres below 2048 are exact in every type.
    exact = np.round(joints[:30] * 1000)
    assert np.abs(exact).max() < 2048
    motions = [hero.retarget(mr.Take.from_positions(values, 30)) for values in (exact, FORMS[form](exact))]
    assert np.array_equal(motions[0].positions, motions[1].positions)


def test_masked_points_are_gaps(hero, joints):
    gappy = joints.copy()
    gappy[40:43, 20] = np.nan
    masked = np.ma.masked_array(np.nan_to_num(gappy), np.isnan(gappy))
    motions = [hero.retarget(mr.Take.from_positions(values, 30)) for values in (gappy, masked)]
    assert np.array_equal(motions[0].positions, motions[1].positions)


def test_names_allow_any_order(hero, joints, roles):
    names = np.array(roles)
    forward = hero.retarget(mr.Take.from_positions(joints, 30, names))
    backward = hero.retarget(mr.Take.from_positions(joints[:, ::-1], 30, names[::-1]))
    assert np.abs(forward.positions - backward.positions).max() < 0.005


def test_the_edits_of_a_take_from_arrays_read_the_current_folder(hero, joints):
    take = mr.Take.from_positions(joints, 30)
    assert hero.retarget(take, edit={"op": "append", "take": "mocap/idle.bvh"}).duration > 6


@pytest.mark.parametrize(
    "spoil",
    [
        lambda joints: joints[0],
        lambda joints: joints[..., :2],
        lambda joints: joints[:0],
        lambda joints: joints[:, :0],
        lambda joints: joints[:, :5],
        lambda joints: joints * 0,
        lambda joints: joints * np.nan,
        lambda joints: joints.astype(float) + 1e300,
        lambda joints: joints.astype(complex),
        lambda joints: [joints[0].tolist(), joints[1, :3].tolist()],
        lambda joints: "walk.npy",
        lambda joints: None,
    ],
)
def test_what_is_no_motion_is_refused(hero, joints, spoil):
    with pytest.raises(mr.RetargetError) as caught:
        hero.retarget(mr.Take.from_positions(spoil(joints), 30))
    assert caught.value.kind != "internal"


@pytest.mark.parametrize("fps", [0, -30, np.nan, np.inf])
def test_a_bad_rate_is_refused(joints, fps):
    for make in (lambda: mr.Take.from_positions(joints, fps), lambda: mr.Take.from_smpl(np.zeros((9, 72)), fps=fps)):
        with pytest.raises(mr.RetargetError) as caught:
            make()
        assert caught.value.kind != "internal"


@pytest.mark.parametrize("count", [22, 24, 52, 55])
def test_smpl_bends_the_elbow_and_travels(hero, count):
    poses = np.zeros((FRAMES, count, 3))
    poses[:, LEFT_ELBOW, 1] = np.linspace(0, -np.pi / 2, FRAMES)
    trans = np.linspace([0, 0, 0], [0, 0, 0.5], FRAMES)
    take = mr.Take.from_smpl(poses.reshape(FRAMES, -1), trans, fps=30)
    motion = hero.retarget(take, contacts=False)
    assert motion.frames == FRAMES
    assert bend_deg(hero, motion, "leftUpperArm", "leftLowerArm", "leftHand")[-1] == pytest.approx(90, abs=10)
    assert bend_deg(hero, motion, "rightUpperArm", "rightLowerArm", "rightHand").max() < 15
    hips = motion.positions[:, hero.roles["hips"]]
    # Travel goes by the ratio of the legs' lengths.
    leg = motion.positions[0, [hero.roles[role] for role in ("leftUpperLeg", "leftLowerLeg", "leftFoot")]]
    ratio = np.linalg.norm(np.diff(leg, axis=0), axis=1).sum() / take.inspect()["take"]["leg_length"]
    assert hips[-1, 2] - hips[0, 2] == pytest.approx(0.5 * ratio, rel=0.02)


def test_smpl_by_parts_is_smpl_whole(hero):
    poses = np.linspace(0, np.random.default_rng(1).normal(0, 0.1, (52, 3)), FRAMES)
    trans = np.linspace([0, 0, 0], [0, 0, 0.2], FRAMES)

    def rotations(*whole, **parts):
        return hero.retarget(mr.Take.from_smpl(*whole, **parts)).local_rotations

    body = {"global_orient": poses[:, 0], "body_pose": poses[:, 1:22].reshape(FRAMES, 63), "transl": trans}
    hands = {"left_hand_pose": poses[:, 22:37], "right_hand_pose": poses[:, 37:].reshape(FRAMES, 45)}
    assert np.array_equal(rotations(**body, **hands), rotations(poses, trans))
    assert np.array_equal(rotations(**body), rotations(poses[:, :22], trans))
    assert not np.array_equal(rotations(**body, left_hand_pose=poses[:, 22:37]), rotations(poses, trans))


@pytest.mark.parametrize(
    ("shapes", "words"),
    [
        ({}, "either poses or body_pose"),
        ({"poses": (9, 72), "global_orient": (9, 3)}, "either poses or body_pose"),
        ({"poses": (9, 24, 3, 3)}, "poses has the shape"),
        ({"poses": (9, 72), "trans": (8, 3)}, r"give \(9, 3\)"),
        ({"poses": (9, 72), "trans": (9, 3), "transl": (9, 3)}, "the same thing"),
        ({"body_pose": (9, 66)}, "21 or 23"),
        ({"body_pose": (9, 63), "left_hand_pose": (9, 12)}, r"give \(9, 15, 3\)"),
    ],
)
def test_smpl_of_the_wrong_shape_is_refused(shapes, words):
    with pytest.raises(mr.RetargetError, match=words):
        mr.Take.from_smpl(**{name: np.zeros(shape) for name, shape in shapes.items()})


def test_a_skeleton_and_its_rotations_are_a_take(hero, walk):
    skeleton = (hero.joint_names, hero.parents, walk.local_positions[0])
    take = mr.Take.from_arrays(*skeleton, walk.local_rotations, walk.local_positions, fps=walk.fps)
    motion = hero.retarget(take, align="none")
    body = list(hero.roles.values())
    assert np.linalg.norm(motion.positions[:, body] - walk.positions[:, body], axis=2).mean() < 0.02


def test_source_fps_is_the_rate_of_a_file_that_has_none(hero, joints):
    np.save("walk.npy", joints)
    assert hero.retarget(mr.Take("walk.npy", source_fps=15)).duration == pytest.approx(10)
    assert mr.batch("walk.npy", "hero.gltf", "out", source_fps=60)["clips"][0]["duration"] == pytest.approx(2.5)
