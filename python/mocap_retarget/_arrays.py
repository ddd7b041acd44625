"""NumPy's arrays to and from the bytes that the native module takes and gives."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._problems import RetargetError

Floats = NDArray[np.float32]


def floats(values: ArrayLike, name: str) -> Floats:
    """Any real numbers as float32, with NaN for those that are masked."""
    try:
        array = np.asanyarray(values)
    except ValueError as error:
        raise RetargetError(f"{name} is no array: {error}", help="give rows of equal length") from None
    if array.dtype.kind in "bcmMOSU" or not np.can_cast(array.dtype, np.float32, "same_kind"):
        raise RetargetError(f"{name} holds {array.dtype.name}", help="give real numbers")
    # What overflows is infinite, and the library says what it makes of that.
    with np.errstate(over="ignore"):
        array = array.astype(np.float32, copy=False)
    filled: Any = getattr(array, "filled", None)
    return np.asarray(filled(np.nan) if filled else array)


def shaped(values: ArrayLike, name: str, *shape: int | str) -> Floats:
    """Converts an array that must have this shape, in which a word stands for any size."""
    array = floats(values, name)
    fits = (isinstance(wanted, str) or wanted == size for wanted, size in zip(shape, array.shape))
    if array.ndim != len(shape) or not all(fits):
        raise RetargetError(f"{name} has the shape {array.shape}", help=f"give ({', '.join(map(str, shape))})")
    return array


def read_only(buffer: NDArray[np.uint8], *shape: int) -> Floats:
    """An array for a motion to keep. Writing to it would not change what is saved."""
    array = buffer.view(np.float32).reshape(shape)
    array.flags.writeable = False
    return array
