"""Checks the feet in a replay over loopback that loses packets: python .ci/replay.py RETARGET TAKE CHARACTER..."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

DROPPED_PERCENT = 5
# The mean of the planted feet as they were shown, in cm/s, and the share of the contact time that it must cover.
MOST_SLIDING = 3
LEAST_MEASURED_PERCENT = 90


def figures(pattern: str, text: str) -> list[float]:
    found = re.search(pattern, text, re.MULTILINE)
    assert found, text
    return [float(figure) for figure in found.groups()]


def holds(retarget: str, take: str, character: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        command = [retarget, "live", character, "--replay", take, "--drop", str(DROPPED_PERCENT), "--no-open"]
        printed = subprocess.check_output([*command, "-o", f"{folder}/take.glb"], text=True)
    frames, lost = figures(r"^received +(\d+) frames; (\d+) lost", printed)
    plain, live, measured = figures(r"^live +feet (\S+) -> (\S+) cm/s.* (\d+)% of contact time", printed)
    lost *= 100 / (frames + lost)
    print(f"{Path(character).stem}: {lost:.1f}% lost; {plain} -> {live} cm/s over {measured:.0f}% of contact time")
    return round(lost) >= DROPPED_PERCENT and live < MOST_SLIDING and measured >= LEAST_MEASURED_PERCENT


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit("usage: python .ci/replay.py RETARGET TAKE CHARACTER...")
    sys.exit(not all([holds(sys.argv[1], sys.argv[2], character) for character in sys.argv[3:]]))
