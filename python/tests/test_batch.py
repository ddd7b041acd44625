"""Batches."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import mocap_retarget as mr

TAKES = ["mocap/walk.bvh", Path("mocap/run.bvh")]


def unchanged(outcome):
    return [clip["unchanged"] for clip in outcome["clips"]]


def test_a_batch_writes_what_single_calls_give_and_then_skips_it(hero):
    told = []
    first = mr.batch(TAKES, "hero.gltf", "out", fps=24, progress=lambda *counts: told.append(counts))
    assert told == [(1, 2), (2, 2)]
    assert Path("out/walk.glb").read_bytes() == hero.to_bytes(hero.retarget("mocap/walk.bvh", fps=24))
    assert unchanged(first) == [False, False]
    assert unchanged(mr.batch(TAKES, "hero.gltf", "out", fps=24, jobs=1)) == [True, True]
    assert unchanged(mr.batch(TAKES, "hero.gltf", "out", fps=24, force=True)) == [False, False]


def test_the_outcome_is_the_json_report():
    outcome = mr.batch("mocap/[wr]*.bvh", "hero.gltf", "out", report=["report.json", "report.html"])
    assert [clip.pop("unchanged") for clip in outcome["clips"]] == [False, False]
    assert outcome == json.loads(Path("report.json").read_text())
    assert "walk" in Path("report.html").read_text()


def test_keywords_win_over_the_top_keys_of_a_recipe(hero, walk):
    mr.batch(TAKES, "hero.gltf", "out", {"animation-only": True, "format": "gltf"}, animation_only=False)
    assert Path("out/walk.gltf").read_bytes() == hero.to_bytes(walk, "gltf")


@pytest.mark.filterwarnings("ignore::mocap_retarget.RetargetWarning")
def test_a_dictionary_corrects_both_skeletons_and_its_change_redoes_the_clips():
    for map in ({"source": {"head": False}}, {"target": {"neck": False}}, {}):
        assert unchanged(mr.batch(TAKES, "hero.gltf", "out", map=map)) == [False, False]
        assert unchanged(mr.batch(TAKES, "hero.gltf", "out", map=map)) == [True, True]
        hero = mr.Character("hero.gltf", map=map)
        assert Path("out/walk.glb").read_bytes() == hero.to_bytes(hero.retarget(mr.Take("mocap/walk.bvh", map=map)))


def test_failures_and_excesses_warn_and_the_rest_go_on():
    Path("bad.bvh").write_text("HIERARCHY")
    with pytest.warns(mr.RetargetWarning) as caught:
        outcome = mr.batch(["bad.bvh", "mocap/walk.bvh"], "hero.gltf", "out", contacts=False, max_slide=1)
    assert {("failed", "bad"), ("limit", "walk")} <= {(entry.message.kind, entry.message.subject) for entry in caught}
    assert {entry.filename for entry in caught} == {__file__}
    assert [failure["name"] for failure in outcome["failed"]] == ["bad"]
    assert outcome["clips"][0]["over_limits"][0]["value"] > 1
    assert Path("out/walk.glb").exists()


def test_a_bad_character_ends_the_batch():
    with pytest.raises(mr.RetargetError, match="nobody.glb"):
        mr.batch(TAKES, "nobody.glb", "out")


def test_a_new_build_of_the_package_redoes_the_clips():
    # A copy in the current folder comes first on the path.
    shutil.copytree(Path(mr.__file__).parent, "mocap_retarget")
    script = "import mocap_retarget as mr; print(mr.batch('mocap', 'hero.gltf', 'out')['clips'][0]['unchanged'])"

    def is_skipped():
        return subprocess.check_output([sys.executable, "-c", script], text=True) == "True\n"

    assert [is_skipped(), is_skipped()] == [False, True]
    os.utime(Path("mocap_retarget", Path(mr._native.__file__).name), (0, 0))
    assert not is_skipped()
