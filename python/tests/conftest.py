import shutil
from pathlib import Path

import numpy as np
import pytest

import mocap_retarget as mr

ROOT = Path(__file__).resolve().parents[2]
# The joints of SMPL in its order, by their roles.
SMPL_ROLES = """hips leftUpperLeg rightUpperLeg spine leftLowerLeg rightLowerLeg chest leftFoot rightFoot upperChest
    leftToes rightToes neck leftShoulder rightShoulder head leftUpperArm rightUpperArm leftLowerArm rightLowerArm
    leftHand rightHand""".split()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Every test runs in a folder of its own, with hero.gltf and mocap/ in it."""
    shutil.copy(ROOT / "rigs/hero.gltf", tmp_path)
    shutil.copytree(ROOT / "mocap", tmp_path / "mocap")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def hero():
    return mr.Character(ROOT / "rigs/hero.gltf")


@pytest.fixture(scope="session")
def take():
    return mr.Take(ROOT / "mocap/walk.bvh")


@pytest.fixture(scope="session")
def walk(hero, take):
    return hero.retarget(take)


@pytest.fixture(scope="session")
def roles():
    return SMPL_ROLES


@pytest.fixture(scope="session")
def joints(hero, walk):
    """The walk as 22 points at 30 fps."""
    places = {role: walk.positions[:, joint] for role, joint in hero.roles.items()}
    places["upperChest"] = (places["chest"] + places["neck"]) / 2
    return np.stack([places[role] for role in SMPL_ROLES], axis=1)
