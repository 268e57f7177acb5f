"""Between NumPy's flags and Arrow's bits. pyarrow converts them one by one, which would be much of a check's time."""

import numpy as np
import pyarrow as pa

from rulemine.data.table import Mask


def to_mask(flags: pa.Array) -> Mask:
    """Of flags with no nulls."""
    if not len(flags):
        return np.zeros(0, bool)
    bits = np.unpackbits(np.frombuffer(flags.buffers()[1], np.uint8), bitorder="little")
    return bits[flags.offset : flags.offset + len(flags)].view(bool)


def to_array(values: np.ndarray, is_present: Mask | None = None) -> pa.Array:
    """Of numbers or flags."""
    content = _bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    validity = None if is_present is None or is_present.all() else _bits(is_present)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [validity, content])


def _bits(flags: Mask) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))
