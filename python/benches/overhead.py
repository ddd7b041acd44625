"""Times calls from Python beside the same calls from Rust: `pip install . && python python/benches/overhead.py`.

The two sides take turns, so that a machine whose speed varies slows both alike.
On a busy one the medians mostly show the other work.
"""

import os
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from statistics import median

import numpy as np

import mocap_retarget as mr

ROUNDS = 100
# Each turn is this many calls, of which the first ones warm the caches.
CALLS = 3
RUST = "cargo bench --quiet --locked --profile wheel --package retarget-python --bench calls --".split()
HERO = "../rigs/hero.gltf"
WALK = "../mocap/walk.bvh"
SMPL_ROLES = """hips leftUpperLeg rightUpperLeg spine leftLowerLeg rightLowerLeg chest leftFoot rightFoot upperChest
    leftToes rightToes neck leftShoulder rightShoulder head leftUpperArm rightUpperArm leftLowerArm rightLowerArm
    leftHand rightHand""".split()


def calls(folder: Path) -> dict[str, Callable[[], object]]:
    """The calls, by the names that calls.rs knows. It reads its points from the folder."""
    hero = mr.Character(HERO)
    take = mr.Take(WALK)
    walk = hero.retarget(take)
    places = {role: walk.positions[:, joint] for role, joint in hero.roles.items()}
    places["upperChest"] = (places["chest"] + places["neck"]) / 2
    joints = np.stack([places[role] for role in SMPL_ROLES], axis=1)
    joints.tofile(folder / "joints.f32")
    output = folder / "python.glb"

    def whole() -> object:
        motion = hero.retarget(mr.Take.from_positions(joints, fps=30))
        hero.save([motion], output)
        return motion.positions, motion.rotations, motion.contacts

    return {
        "Character": lambda: mr.Character(HERO),
        "Take": lambda: mr.Take(WALK),
        "from_positions": lambda: mr.Take.from_positions(joints, fps=30),
        "retarget": lambda: hero.retarget(take),
        "retarget, two edits": lambda: hero.retarget(take, edit=[{"op": "mirror"}, {"op": "speed", "factor": 1.2}]),
        "report": walk.report,
        "vertices": walk.vertices,
        "save": lambda: hero.save([walk], output),
        "points to arrays and file": whole,
        "batch": lambda: mr.batch("../mocap", HERO, folder / "python", force=True),
    }


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def compare(folder: Path) -> None:
    named = calls(folder)
    with subprocess.Popen([*RUST, folder], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as rust:
        assert rust.stdin and rust.stdout
        print(f"{'':28}{'best, ms':^26}{'median, ms':^26}\n{'call':28}" + f"{'Rust':>9}{'Python':>9}{'extra':>8}" * 2)
        for name, call in named.items():
            in_rust: list[float] = []
            in_python: list[float] = []
            for _ in range(ROUNDS):
                print(f"{name}\n" * CALLS, end="", file=rust.stdin, flush=True)
                in_rust += [float(rust.stdout.readline()) for _ in range(CALLS)]
                in_python += [seconds(call) for _ in range(CALLS)]
            best = columns(min(in_rust), min(in_python))
            print(f"{name:28}{best}{columns(median(in_rust), median(in_python))}", flush=True)


def columns(in_rust: float, in_python: float) -> str:
    return f"{in_rust * 1000:9.3f}{in_python * 1000:9.3f}{in_python / in_rust - 1:+8.1%}"


if __name__ == "__main__":
    # Cargo runs the other side there too.
    os.chdir(Path(__file__).resolve().parents[1])
    warnings.simplefilter("ignore", mr.RetargetWarning)
    with tempfile.TemporaryDirectory() as scratch:
        compare(Path(scratch))
