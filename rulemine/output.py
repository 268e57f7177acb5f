"""Writing files so that a run that fails leaves the old ones as they were."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from rulemine.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only if the block ends well."""
    # A device or a pipe has no content to keep, and must not be replaced.
    is_special = path.exists() and not path.is_file()
    real = path.resolve()
    draft = path if is_special else real.with_name(f".{real.name[:100]}.{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("wb") as file:
            if real.is_file():
                shutil.copymode(real, draft)
            yield file
        if not is_special:
            draft.replace(real)
    except BrokenPipeError:
        raise
    except OSError as error:
        fix = "Check that the folder exists, can be written to and has room."
        raise InputError(f"cannot write this file: {(error.strerror or 'error').lower()}.", str(path), fix) from None
    finally:
        if not is_special and draft.exists():
            draft.unlink()
