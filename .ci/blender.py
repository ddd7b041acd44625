"""Plays what the example `engine_cases` wrote in Blender: python .ci/blender.py FOLDER

It needs the PyPI package `bpy`, which is too large for .ci/run to install. In every frame, each joint must be where
the library means it to be, and must have arrived as a bone. Cubic keys are measured but not judged, since Blender
drops their tangents.
"""

import json
import struct
import sys
from pathlib import Path
from typing import Any

import bpy
from mathutils import Vector

# The default tolerance of the keys, in millimetres on a character of the standard height.
TOLERANCE = 1.0
STANDARD_HEIGHT = 1750.0


def document(path: Path) -> Any:
    data = path.read_bytes()
    (length,) = struct.unpack_from("<I", data, 12)
    return json.loads(data[20 : 20 + length])


def load(path: Path, rate: float) -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.context.scene.render.fps = round(rate)
    bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True, loglevel=40)


def height(path: Path) -> float:
    load(path, 30)
    for armature in bpy.data.armatures:
        armature.pose_position = "REST"
    graph = bpy.context.evaluated_depsgraph_get()
    meshes = [thing.evaluated_get(graph) for thing in bpy.context.scene.objects if thing.type == "MESH"]
    heights: list[float] = [(mesh.matrix_world @ vertex.co).z for mesh in meshes for vertex in mesh.data.vertices]
    return max(heights) - min(heights)


def worst_miss(path: Path) -> float:
    """The greatest distance of a joint from its path, under the file's last animation."""
    gltf, paths = document(path), json.loads(path.with_suffix(".json").read_text())["paths"]
    animation = gltf["animations"][-1]
    load(path, animation["extras"]["frameRate"])
    armatures = [thing for thing in bpy.context.scene.objects if thing.type == "ARMATURE"]
    action = bpy.data.actions[animation["name"]]
    for armature in armatures:
        armature.animation_data.action = action
        armature.animation_data.action_slot = action.slots["OB" + armature.name]
    bones = {bone.name: (armature, bone) for armature in armatures for bone in armature.pose.bones}
    misses: list[float] = []
    for frame in range(animation["extras"]["frames"]):
        bpy.context.scene.frame_set(frame)
        for node, places in paths.items():
            (armature, bone), (x, y, z) = bones[gltf["nodes"][int(node)]["name"]], places[frame]
            # Blender has Z up.
            misses.append((armature.matrix_world @ bone.head - Vector((x, -z, y))).length)
    return max(misses)


def main(folder: Path) -> int:
    millimetres, failures = STANDARD_HEIGHT / height(folder / "default.glb"), 0
    for path in sorted(folder.glob("*.glb")):
        miss = worst_miss(path) * millimetres
        verdict = "--  " if path.stem == "cubic" else "ok  " if miss <= TOLERANCE else "FAIL"
        print(f"{verdict} {path.stem}: {miss:.2f} mm in Blender {bpy.app.version_string}")
        failures += verdict == "FAIL"
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
