"""What a motion gives: arrays, contacts, the report, vertices, files and previews."""

import gc
import json
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest

import mocap_retarget as mr


def turned(quaternions, vectors):
    axis, scalar = quaternions[..., :3], quaternions[..., 3:]
    return vectors + 2 * np.cross(axis, np.cross(axis, vectors) + scalar * vectors)


def rest_position(name):
    """Where a node of the character rests, read from its file."""
    nodes = json.loads(Path("hero.gltf").read_text())["nodes"]
    parents = {child: index for index, node in enumerate(nodes) for child in node.get("children", [])}
    index = [node.get("name") for node in nodes].index(name)
    point = np.zeros(3)
    while index is not None:
        node = nodes[index]
        point = turned(np.array(node.get("rotation", [0, 0, 0, 1])), point * node.get("scale", 1))
        point += node.get("translation", 0)
        index = parents.get(index)
    return point


def test_positions_are_metres_with_y_up(hero, walk):
    assert (walk.name, walk.frames, walk.fps, walk.duration) == ("walk", 151, 30, 5)
    assert walk.positions.shape == (151, len(hero.joint_names), 3)
    assert walk.positions.dtype == np.float32
    head = walk.positions[:, hero.roles["head"]]
    assert np.abs(head[:, 1] - rest_position(hero.joint_names[hero.roles["head"]])[1]).max() < 0.06
    # The take walks at 1.24 m/s on legs of 0.83 m.
    leg = walk.positions[0, [hero.roles[role] for role in ("leftUpperLeg", "leftLowerLeg", "leftFoot")]]
    pace = 1.24 / 0.83 * np.linalg.norm(np.diff(leg, axis=0), axis=1).sum()
    assert (head[-1, 2] - head[0, 2]) / walk.duration == pytest.approx(pace, rel=0.05)


def test_local_poses_compose_to_the_world_ones(hero, walk):
    parents = np.array(hero.parents)
    assert (parents < np.arange(len(parents))).all()
    children = np.flatnonzero(parents >= 0)
    above = walk.rotations[:, parents[children]]
    places = walk.positions[:, parents[children]] + turned(above, walk.local_positions[:, children])
    assert np.abs(places - walk.positions[:, children]).max() < 1e-4
    probe = np.array([0.3, 0.5, 0.8])
    composed = turned(above, turned(walk.local_rotations[:, children], probe))
    assert np.abs(composed - turned(walk.rotations[:, children], probe)).max() < 1e-4


def test_arrays_are_read_only_and_outlive_their_motion(hero, take, walk):
    positions = hero.retarget(take).positions
    gc.collect()
    hero.retarget(take, edit={"op": "mirror"}).positions
    assert np.array_equal(positions, walk.positions)
    with pytest.raises(ValueError, match="read-only"):
        positions[0] = 0


def test_a_foot_is_still_in_the_middle_of_its_contact(hero, walk):
    steps = [step for step in walk.contacts if step["part"] == "left foot" and step["end"] - step["start"] > 0.5]
    assert len(steps) >= 3
    toes = walk.positions[:, hero.roles["leftToes"]]
    for step in steps:
        frame = round((step["start"] + step["end"]) / 2 * walk.fps)
        assert step["stuck"] and step["height"] == 0
        assert np.linalg.norm(toes[frame + 1] - toes[frame]) * walk.fps < 0.03


def test_the_report_shows_less_sliding_than_a_plain_transfer(walk):
    report = walk.report()
    before, after = (report[when]["sliding_cm_s"]["feet"]["mean"] for when in ("before", "after"))
    assert after < 1 < before


@pytest.mark.parametrize("root_motion", ["hips", "root", "in-place"])
@pytest.mark.parametrize("method", ["linear", "dual-quaternion", "rigid"])
def test_vertices_are_those_of_the_saved_file(hero, take, root_motion, method):
    motion = hero.retarget(take, root_motion=root_motion)
    hero.save(motion, "walk.glb")
    skin = ["skin", "walk.glb", "--time", "2", "--method", method, "-o", "pose.obj"]
    subprocess.run([sys.executable, "-m", "mocap_retarget", *skin], check=True)
    lines = [line.split() for line in Path("pose.obj").read_text().splitlines()]
    written = np.array([line[1:4] for line in lines if line[:1] == ["v"]], float)
    assert np.abs(motion.vertices(2, method) - written).max() < 1e-4
    faces = [[int(corner.split("/")[0]) - 1 for corner in line[1:]] for line in lines if line[:1] == ["f"]]
    assert np.array_equal(motion.triangles(), faces)


def test_the_skin_touches_the_floor_in_every_frame(walk):
    vertices = walk.vertices()
    assert vertices.shape[::2] == (walk.frames, 3)
    assert np.abs(vertices[..., 1].min(axis=1)).max() < 0.01
    assert np.array_equal(walk.vertices([1, 0]), vertices[[30, 0]])
    assert walk.vertices([]).shape == (0, *vertices.shape[1:])


@pytest.mark.parametrize("time", [-1, 5.1, np.nan])
def test_a_time_outside_the_motion_is_refused(walk, time):
    with pytest.raises(mr.RetargetError, match="from 0 to 5.000"):
        walk.vertices([0, time])


def test_saved_motions_are_read_back_by_name(hero, walk):
    run = hero.retarget("mocap/run.bvh")
    hero.save(iter([walk, run]), Path("moves.glb"), drop_animations=True)
    assert mr.Take.animations("moves.glb") == ["walk", "run"]
    assert hero.to_bytes([walk, run], drop_animations=True) == Path("moves.glb").read_bytes()
    assert len(hero.to_bytes(walk, animation_only=True)) < len(hero.to_bytes(walk)) / 2
    again = hero.retarget(mr.Take("moves.glb", animation="walk"))
    assert np.abs(again.positions - walk.positions).max() < 0.02


def test_several_clips_need_a_choice_or_retarget_all(hero, take, walk):
    hero.save([walk, hero.retarget("mocap/run.bvh")], "moves.glb", drop_animations=True)
    assert [motion.name for motion in hero.retarget_all("moves.glb")] == ["walk", "run"]
    with pytest.raises(mr.RetargetError, match="2 clips: walk, run"):
        hero.retarget("moves.glb")
    with pytest.raises(mr.RetargetError, match="walk.*run"):
        mr.Take("moves.glb")
    parts = hero.retarget_all(take, clip=[{"name": "a", "to": 1}, {"name": "b", "from": 3, "fps": 10}])
    assert [(part.name, part.frames) for part in parts] == [("a", 31), ("b", 21)]
    assert np.array_equal(hero.retarget(take.cut("a", end=1)).positions, parts[0].positions)


def test_a_skeleton_takes_motion_and_has_no_vertices(take):
    skeleton = mr.Character("mocap/idle.bvh", skeleton=True)
    motion = skeleton.retarget(take)
    assert b"Frames: 151" in skeleton.to_bytes(motion, "bvh")
    with pytest.raises(mr.RetargetError, match="no triangles"):
        motion.vertices()


def test_a_motion_of_another_character_is_refused(walk):
    with pytest.raises(mr.RetargetError, match="another character"):
        mr.Character("hero.gltf").save([walk], "walk.glb")


def tags_of(html):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


def test_a_notebook_gets_one_sandboxed_frame_in_which_names_stay_text(hero, take):
    motion = hero.retarget(take.cut("""'"></iframe></script><marquee>&amp;"""))
    [(tag, attributes)] = tags_of(motion._repr_html_())
    assert (tag, attributes["sandbox"]) == ("iframe", "allow-scripts")
    assert attributes["srcdoc"] == hero.preview(motion).html
    inside = [tag for tag, _ in tags_of(attributes["srcdoc"])]
    assert "canvas" in inside and "marquee" not in inside


def test_a_picture_has_its_size_and_view(hero, walk):
    for view in ("side", 90, "front"):
        hero.save_preview(walk, f"{view}.png", width=320, height=200, view=view)
    side = Path("side.png").read_bytes()
    assert np.frombuffer(side[16:24], ">u4").tolist() == [320, 200]
    assert Path("90.png").read_bytes() == side != Path("front.png").read_bytes()
