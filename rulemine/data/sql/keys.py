"""The keys of many labels at once, as `label_key` gives them one by one."""

import pyarrow as pa
import pyarrow.compute as pc

from rulemine.data.schema import ColumnSpec

_NEEDS_CARE = r"[^ -~]|  |^ | $|[.,]0$|:[0-9]{2}(\.0+)?$|^(true|false)$"
"""The key of any other label is the label itself, in lower case unless case is kept."""


def keys_of(labels: pa.Array, spec: ColumnSpec) -> pa.Array:
    lowered = pc.ascii_lower(labels)
    needs_care = pc.match_substring_regex(lowered, _NEEDS_CARE)
    careful = pa.array([spec.key(label) for label in labels.filter(needs_care).to_pylist()], pa.string())
    return pc.replace_with_mask(labels if spec.case == "keep" else lowered, needs_care, careful)
