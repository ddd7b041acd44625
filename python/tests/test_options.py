"""Keywords and dictionaries mean what a recipe or a map means, and mistakes get their messages."""

import pickle
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest

import mocap_retarget as mr

RECIPES = sorted((Path(__file__).resolve().parents[2] / "examples/recipes").glob("*.toml"))


def refusal(call, *arguments, **options):
    with pytest.raises(mr.RetargetError) as caught:
        call(*arguments, **options)
    return caught.value


@pytest.mark.skipif(sys.version_info < (3, 11), reason="tomllib is new in 3.11")
@pytest.mark.parametrize("recipe", RECIPES, ids=lambda path: path.stem)
def test_every_example_recipe_gives_the_same_as_keywords(hero, recipe, folder, monkeypatch):
    import tomllib

    text = recipe.read_text()
    take = mr.Take(folder / "mocap" / text.split()[2])
    expected = hero.to_bytes(hero.retarget(take, recipe))
    monkeypatch.chdir(recipe.parent)
    assert hero.to_bytes(hero.retarget(take, **tomllib.loads(text))) == expected != hero.to_bytes(hero.retarget(take))


def test_keywords_win_over_a_recipe_and_edits_add_up(hero, take):
    Path("slow.toml").write_text("fps = 10\n[[edit]]\nop = 'speed'\nfactor = 0.5\n")
    for recipe in ("slow.toml", {"fps": 10, "edit": [{"op": "speed", "factor": 0.5}]}):
        assert hero.retarget(take, recipe, fps=None).frames == 101
        assert hero.retarget(take, recipe, fps=20, edit=dict(op="trim", from_=4)).frames == 121
        assert refusal(hero.retarget, take, recipe, clip={"name": "a"}).place == "clip"


def test_values_may_be_numpy_tuples_and_paths(hero):
    target = np.array([-0.2, 0.85, 0.5], np.float32)
    pin = {"op": "pin", "joint": np.str_("rightHand"), "keys": ({"time": np.int8(2), "position": target},)}
    motion = hero.retarget(Path("mocap/idle.bvh"), fps=np.float16(20), root_turn=np.True_, edit=(pin,))
    assert np.linalg.norm(motion.positions[40, hero.roles["rightHand"]] - target) < 0.005
    assert hero.retarget("mocap/walk.bvh", edit={"op": "append", "take": Path("mocap/idle.bvh")}).duration > 6


@pytest.mark.parametrize(
    ("options", "place", "words"),
    [
        ({"root_motoin": "root"}, "root-motoin", "the nearest is root-motion"),
        ({"align": "travle"}, "align", "the nearest is travel"),
        ({"fps": float("nan")}, "fps", "from 1 to 1000"),
        ({"fps": 10**400}, "fps", "from 1 to 1000"),
        ({"fps": np.longdouble("inf")}, "fps", "from 1 to 1000"),
        ({"contacts": 1}, "contacts", "neither true nor false"),
        ({"edit": [{"op": "mirror"}, {"op": "sped"}]}, "edit[1].op", "the nearest is speed"),
        ({"edit": [{"op": "speed", "facter": 2}]}, "edit[0].facter", "the nearest is factor"),
        ({"edit": [{"op": "speed", "factor": 0}]}, "edit[0].factor, factor of speed", "is not from"),
        (
            {"edit": {"op": "append", "take": "mocap/run.bvh", "edit": [{"op": "speed", "factor": 0}]}},
            "edit.edit[0].factor, factor of speed",
            "is not from",
        ),
        ({"edit": [{"op": {"mirror"}}]}, "edit[0].op", "a set cannot be an option"),
        ({"root_turn": True, "root-turn": False}, "root-turn", "given twice"),
    ],
)
def test_a_mistake_is_placed_by_its_path(hero, take, options, place, words):
    error = refusal(hero.retarget, take, **options)
    assert (error.kind, error.place) == ("invalid", place)
    assert words in str(error) and "line" not in str(error)


@pytest.mark.parametrize("options", [{"map": {}}, {"animation": "a"}, {"max_slide": 1}, {"animation_only": True}])
def test_a_keyword_is_never_ignored(hero, take, options):
    assert "no effect" in refusal(hero.retarget, take, **options).cause


def test_options_that_hold_themselves_are_refused(hero, take):
    edit = {"op": "append"}
    edit["edit"] = [edit, edit]
    assert "too deeply" in refusal(hero.retarget, take, edit=edit).cause


def test_a_map_is_a_file_or_a_dictionary(hero):
    Path("map.toml").write_text("[source]\nleftToes = false\n[target]\nneck = false\n")
    for map in ("map.toml", [Path("map.toml")], {"source": {"leftToes": False}, "target": {"neck": False}}):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", mr.RetargetWarning)
            assert set(hero.roles) - set(mr.Character("hero.gltf", map=map).roles) == {"neck"}
            assert "leftToes" in mr.Take("mocap/walk.bvh", map=map).inspect()["missing"]
    error = refusal(mr.Take, "mocap/walk.bvh", map={"source": {"head": "Haed"}})
    assert (error.file, error.place) == ("<map>", "source.head")
    assert '"Head"' in error.help


def test_an_error_has_the_fields_of_the_library_and_survives_pickling():
    assert refusal(mr.Character, "nobody.glb").kind == "io"
    Path("bad.bvh").write_text(Path("mocap/walk.bvh").read_text().replace("OFFSET", "OFFSET x", 1))
    error = refusal(mr.Take, "bad.bvh")
    assert (error.kind, error.file, error.place) == ("malformed", "bad.bvh", "line 4")
    copy = pickle.loads(pickle.dumps(error))
    assert (vars(copy), str(copy)) == (vars(error), str(error))


def test_a_warning_has_its_fields_and_points_at_the_caller(hero, take):
    far = {"op": "pin", "joint": "rightHand", "keys": [{"time": 2, "position": [0, 9, 0]}]}
    with pytest.warns(mr.RetargetWarning) as caught:
        motion = hero.retarget(take, edit=far)
    assert {entry.filename for entry in caught} == {__file__}
    assert [str(entry.message) for entry in caught] == [str(warning) for warning in motion.warnings]
    miss = max((warning for warning in motion.warnings if warning.unit == "metres"), key=lambda warning: warning.size)
    assert (miss.kind, miss.bone) == ("unmet", "rightHand") and miss.size > 6
    assert vars(pickle.loads(pickle.dumps(miss))) == vars(miss)


def test_a_repair_is_told_once_whoever_reads_the_take(hero):
    Path("short.bvh").write_text(Path("mocap/walk.bvh").read_text().replace("Frames: 301", "Frames: 400"))
    for source in (mr.Take, str):
        with pytest.warns(mr.RetargetWarning, match="400") as caught:
            hero.retarget(source("short.bvh"))
        assert [(entry.filename, entry.message.kind) for entry in caught] == [(__file__, "file")]
