"""Keyword arguments and dictionaries, as JSON for the library's readers of recipes and maps."""

import json
import math
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _native
from ._problems import RetargetError

Path = str | os.PathLike[str]
Tables = Mapping[str, Any]
Map = Path | Sequence[Path] | Tables
Recipe = Path | Tables

# No recipe nests half as deep, and the limit ends a dictionary that holds itself.
MOST_LEVELS = 32


def paths(given: Path | Sequence[Path]) -> list[Path]:
    return [given] if isinstance(given, (str, os.PathLike)) else list(given)


def native_map(map: Map | None) -> _native.Map:
    if isinstance(map, Mapping):
        return _native.Map([], _json(map, is_recipe=False))
    return _native.Map([] if map is None else paths(map), None)


def native_recipe(recipe: Recipe | None, keywords: Tables) -> _native.Recipe:
    # A recipe names its maps by path, so a dictionary goes beside it.
    map = None
    if isinstance(keywords.get("map"), Mapping):
        map = _json(keywords["map"], is_recipe=False)
        keywords = {**keywords, "map": None}
    if isinstance(recipe, Mapping):
        return _native.Recipe(None, _json(recipe), _json(keywords), map)
    return _native.Recipe(recipe, None, _json(keywords), map)


def recipe_key(word: str) -> str:
    """Spells `root_motion` as `root-motion`, and `from_` as `from`."""
    return word.removesuffix("_").replace("_", "-")


def _json(tables: Tables, is_recipe: bool = True) -> str:
    return json.dumps(_plain(tables, "", MOST_LEVELS, is_recipe), ensure_ascii=False)


def _plain(value: Any, place: str, levels: int, is_recipe: bool) -> Any:
    """A value in JSON's types. What the library is to refuse in its own words becomes None."""
    if isinstance(value, (str, os.PathLike)):
        return os.fsdecode(value)
    if value is None or isinstance(value, int):
        return value if value is None or value.bit_length() < 64 else None
    if isinstance(value, (float, np.floating)):
        return float(value) if math.isfinite(value) else None
    if levels == 0:
        raise RetargetError("the options nest too deeply", place=place, help="no list or dictionary may hold itself")
    if isinstance(value, Mapping):
        table = {}
        for word, entry in value.items():
            # The keys of a map may be the user's own names.
            key = recipe_key(str(word)) if is_recipe else str(word)
            inner = f"{place}.{key}" if place else key
            if key in table:
                raise RetargetError(f"{key} is given twice", place=inner, help="keep one of its spellings")
            if entry is not None:
                table[key] = _plain(entry, inner, levels - 1, is_recipe)
        return table
    if hasattr(value, "__array__"):
        return _plain(np.asarray(value).tolist(), place, levels - 1, is_recipe)
    if isinstance(value, Sequence) and not isinstance(value, (bytes, bytearray)):
        return [_plain(entry, f"{place}[{index}]", levels - 1, is_recipe) for index, entry in enumerate(value)]
    help = "give a number, text, a path, a list or a dictionary"
    raise RetargetError(f"a {type(value).__name__} cannot be an option", place=place, help=help)
