"""Puts motion-capture takes on glTF and FBX characters, with their contacts kept.

    hero = Character("hero.glb")
    motion = hero.retarget(Take("walk.bvh"))
    hero.save([motion], "walk.glb")

A `Character` is analysed once, and then takes any number of `Take`s, from any number of threads. Each gives a `Motion`.
`batch` converts whole folders. Failures are `RetargetError`s, and repairs are `RetargetWarning`s.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from . import _native
from ._problems import RetargetError, RetargetWarning

__all__ = ["Character", "Contact", "Motion", "Preview", "RetargetError", "RetargetWarning", "Take", "batch"]
__version__: str = _native.VERSION

_native.set_program(_native.__file__)

if TYPE_CHECKING:
    from ._batch import batch
    from ._character import Character
    from ._motion import Contact, Motion
    from ._preview import Preview
    from ._take import Take
else:
    # Importing NumPy takes longer than converting a clip, and the command does not need it.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = "motion" if name == "Contact" else name.lower()
        return globals().setdefault(name, getattr(import_module(f"._{module}", __name__), name))

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
