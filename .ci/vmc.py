"""Drives `retarget live` from an independent sender, the PyPI package `python-osc`: python .ci/vmc.py RETARGET

A performer stands to the right of the origin, turned to the right, and raises the left arm. It is sent in Unity's axes,
split over packets as Virtual Motion Capture splits it. The solved recording must show just that.
"""

import math
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from pythonosc.osc_bundle import OscBundle
from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message import OscMessage
from pythonosc.osc_message_builder import OscMessageBuilder
from pythonosc.udp_client import UDPClient

RATE = 60
FRAMES = 60
LOST = {20, 21, 40}
BONES_A_PACKET = 12
# In seconds. An answer that takes longer will never come.
PATIENCE = 120

Vector = tuple[float, float, float]

# Each bone from its parent, in metres. Unity has the avatar's left at -X.
TRUNK: dict[str, Vector] = {
    "Hips": (0, 0.95, 0),
    "Spine": (0, 0.1, 0),
    "Chest": (0, 0.15, 0),
    "Neck": (0, 0.25, 0),
    "Head": (0, 0.1, 0),
}
LEFT: dict[str, Vector] = {
    "UpperLeg": (-0.09, -0.05, 0),
    "LowerLeg": (0, -0.42, 0),
    "Foot": (0, -0.4, 0),
    "Toes": (0, -0.06, 0.13),
    "Shoulder": (-0.03, 0.2, 0),
    "UpperArm": (-0.13, 0, 0),
    "LowerArm": (-0.27, 0, 0),
    "Hand": (-0.25, 0, 0),
    "Eye": (-0.03, 0.07, 0.08),
}
BONES = TRUNK | {
    side + name: (sign * x, y, z) for name, (x, y, z) in LEFT.items() for side, sign in [("Left", 1), ("Right", -1)]
}


def message(address: str, *values: str | float) -> OscMessage:
    builder = OscMessageBuilder(f"/VMC/Ext/{address}")
    for value in values:
        builder.add_arg(value)
    return builder.build()


def bundle(*contents: OscMessage | OscBundle) -> OscBundle:
    builder = OscBundleBuilder(IMMEDIATELY)
    for content in contents:
        builder.add_content(content)  # type: ignore[arg-type,unused-ignore]
    return builder.build()


def placed(address: str, name: str, place: Vector, axis: Vector, degrees: float) -> OscMessage:
    half = math.radians(degrees) / 2
    return message(address, name, *map(float, place), *(part * math.sin(half) for part in axis), math.cos(half))


def packets(frame: int) -> list[OscBundle]:
    # In Unity, a positive turn about Z lowers a left arm and raises a right one, and one about Y turns to the right.
    done = frame / (FRAMES - 1)
    turns = {"LeftUpperArm": 70 - 140 * done, "RightUpperArm": -70}
    bones = [placed("Bone/Pos", name, place, (0, 0, 1), turns.get(name, 0)) for name, place in BONES.items()]
    root = placed("Root/Pos", "root", (2, 0, 0), (0, 1, 0), 90)
    status = [message("Blend/Apply"), message("OK", 1), message("T", 500 + frame / RATE)]
    return [bundle(*bones[:BONES_A_PACKET]), bundle(root, bundle(*bones[BONES_A_PACKET:]), *status)]


def await_count(page: str, words: str) -> None:
    deadline = time.monotonic() + PATIENCE
    with build_opener(ProxyHandler({})).open(f"{page}events", timeout=PATIENCE) as events:
        for line in events:
            if words.encode() in line:
                return
            assert time.monotonic() < deadline, line
    raise AssertionError(f"the page was never told of {words}")


def perform(retarget: str, output: Path) -> str:
    command = [retarget, "live", "rigs/hero.gltf", "--listen", "127.0.0.1:0", "--no-open", "-o", str(output)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as live:
        try:
            assert live.stdout
            port = int(live.stdout.readline().split()[1].removeprefix("127.0.0.1:"))
            page = live.stdout.readline().split()[1]
            client = UDPClient("127.0.0.1", port)
            for frame in sorted(set(range(FRAMES)) - LOST):
                for packet in packets(frame):
                    client.send(packet)
                time.sleep(1 / RATE)
            client.send(packets(30)[-1])
            client.send(message("Bone/Pos", "Hips", "up"))
            await_count(page, "1 malformed")
        finally:
            live.send_signal(signal.SIGINT)
        printed = live.stdout.read()
    assert live.returncode == 0, printed
    return printed


def last_frame(bvh: Path) -> dict[tuple[str, str], float]:
    """By joint and channel."""
    text = bvh.read_text()
    joints = re.findall(r"(?:ROOT|JOINT) (\S+).*?CHANNELS \d+ ([^\n]*)", text, re.DOTALL)
    columns = [(joint, channel) for joint, channels in joints for channel in channels.split()]
    return dict(zip(columns, map(float, text.splitlines()[-1].split()), strict=True))


def hand_heights(obj: Path) -> list[float]:
    """The highest point of the skin beside the body, on its left and on its right. It faces +Z, with its left at +X."""
    points = [[float(word) for word in line.split()[1:4]] for line in obj.read_text().splitlines() if line[:2] == "v "]
    return [max(y for x, y, _ in points if side * x > 0.22) for side in (1, -1)]


def main(retarget: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        printed = perform(retarget, folder / "take.glb")
        print(printed)
        assert f"{FRAMES - len(LOST)} frames; {len(LOST)} lost, 0 incomplete; 1 late and 1 malformed" in printed

        # In glTF's axes the avatar's right is -X, and a turn to the right is negative.
        last = last_frame(folder / "take.bvh")
        wanted = {("hips", "Xposition"): -2, ("hips", "Yrotation"): -90, ("leftUpperArm", "Zrotation"): 70}
        for column, value in wanted.items():
            assert abs(last[column] - value) < 0.1, (column, last[column])

        subprocess.run([retarget, "skin", folder / "take.glb", "--time", "0.95", "-o", folder / "end.obj"], check=True)
        left, right = hand_heights(folder / "end.obj")
        assert left > right + 0.3, (left, right)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: python .ci/vmc.py RETARGET")
    main(sys.argv[1])
