"""Plays FBX outputs in both of Blender's importers: python .ci/blender_fbx.py RETARGET TAKE CHARACTER...

It needs the PyPI package `bpy`, which is too large for .ci/run to install. The bones and the skin must be within a
millimetre of the GLB that the same command writes, and textured if that is.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import bpy
from mathutils import Vector
from mathutils.kdtree import KDTree

# In metres.
TOLERANCE = 0.001
RATE = 30
# The frames that are compared, and how many vertices in each.
FRAMES = range(0, 120, 17)
VERTICES = 300

IMPORTERS: dict[str, Callable[[str], object]] = {
    "the importer": lambda path: bpy.ops.wm.fbx_import(filepath=path, anim_offset=0),
    "the legacy importer": lambda path: bpy.ops.import_scene.fbx(filepath=path, anim_offset=0),
}


class Pose(NamedTuple):
    bones: dict[str, Any]
    skin: list[Any]


def play(load: Callable[[str], object], path: Path) -> tuple[list[Pose], int]:
    """The poses of a file's only clip, and the number of its colour textures."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps = RATE
    load(str(path))
    # The FBX importers connect a bone that lies at its parent's tip, and Blender then ignores its keyed location.
    for armature in [thing for thing in scene.objects if thing.type == "ARMATURE"]:
        bpy.context.view_layer.objects.active = armature
        bpy.ops.object.mode_set(mode="EDIT")
        for bone in armature.data.edit_bones:
            bone.use_connect = False
        bpy.ops.object.mode_set(mode="OBJECT")
    poses = []
    for frame in FRAMES:
        scene.frame_set(frame)
        graph = bpy.context.evaluated_depsgraph_get()
        things = [thing.evaluated_get(graph) for thing in scene.objects]
        # An importer may make an object of the topmost bone.
        bones = {thing.name: thing.matrix_world.translation.copy() for thing in things}
        for armature in (thing for thing in things if thing.type == "ARMATURE"):
            bones |= {bone.name: armature.matrix_world @ bone.head for bone in armature.pose.bones}
        meshes = [thing for thing in things if thing.type == "MESH"]
        poses.append(Pose(bones, [mesh.matrix_world @ vertex.co for mesh in meshes for vertex in mesh.data.vertices]))
    nodes = [node for material in bpy.data.materials for node in material.node_tree.nodes]
    pictures = {node.image for node in nodes if node.type == "TEX_IMAGE" and node.image and node.image.size[0] > 0}
    return poses, sum(picture.colorspace_settings.name == "sRGB" for picture in pictures)


def posed(retarget: str, glb: Path, frame: int) -> list[Any]:
    """The vertices in a frame, by the `skin` command. Blender's glTF importer only guesses at a bind pose."""
    obj = glb.with_suffix(".obj")
    subprocess.run([retarget, "skin", glb, "--time", str(frame / RATE), "-o", obj], check=True, capture_output=True)
    rows = (line.split() for line in obj.read_text().splitlines() if line.startswith("v "))
    # Blender has Z up.
    return [Vector((float(row[1]), -float(row[3]), float(row[2]))) for row in rows]


def skin_miss(right: list[Any], found: Pose) -> float:
    tree = KDTree(len(right))
    for index, place in enumerate(right):
        tree.insert(place, index)
    tree.balance()
    return float(max(tree.find(place)[2] for place in found.skin[:: len(found.skin) // VERTICES + 1]))


def main(retarget: str, take: str, characters: list[str], scratch: Path) -> int:
    failures = 0
    for character in characters:
        glb, fbx = scratch / "right.glb", scratch / "clip.fbx"
        for output in glb, fbx:
            options = ["--fps", str(RATE), "--drop-animations", "--quiet"]
            subprocess.run([retarget, take, character, "-o", output, *options], check=True, capture_output=True)
        right, textures = play(lambda path: bpy.ops.import_scene.gltf(filepath=path, disable_bone_shape=True), glb)
        bones = [bone.name for armature in bpy.data.armatures for bone in armature.bones]
        skins = [posed(retarget, glb, frame) for frame in FRAMES]
        for name, load in IMPORTERS.items():
            found, arrived = play(load, fbx)
            pairs = list(zip(right, found, strict=True))
            joints = max((ours.bones[bone] - theirs.bones[bone]).length for ours, theirs in pairs for bone in bones)
            skin = max(map(skin_miss, skins, found))
            passes = max(joints, skin) <= TOLERANCE and min(arrived, 1) == min(textures, 1)
            figures = f"joints {joints * 1000:.2f} mm, skin {skin * 1000:.2f} mm, {arrived} of {textures} textures"
            print(f"{'ok  ' if passes else 'FAIL'} {Path(character).name} in {name}: {figures}")
            failures += not passes
    return min(failures, 1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(sys.argv[1], sys.argv[2], sys.argv[3:], Path(folder)) if len(sys.argv) > 3 else __doc__)
