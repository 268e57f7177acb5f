"""How a command ends.

Status 1 means a failed gate or proof. Python and click exit with 1 on an uncaught error, so all are caught here.
"""

import errno
import io
import os
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

import click

from rulemine.errors import InputError

BAD_INPUT, INTERNAL_ERROR = 2, 70
INTERRUPTED, PIPE_CLOSED = 130, 141
"""What shells report for SIGINT and SIGPIPE."""
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def endings() -> Iterator[None]:
    try:
        yield
    except click.exceptions.Exit:
        raise
    except click.ClickException as error:
        with suppress(OSError):
            error.show()
        raise click.exceptions.Exit(error.exit_code) from None
    except InputError as error:
        _end(f"Error: {error}", BAD_INPUT)
    except MemoryError:
        _end("Error: there is not enough memory.\nLeave columns out with --use, or learn from fewer rows.", BAD_INPUT)
    except KeyboardInterrupt:
        _end("Interrupted. No file was changed.", INTERRUPTED)
    except OSError as error:
        if error.errno == errno.EPIPE:
            raise click.exceptions.Exit(PIPE_CLOSED) from None
        _end(f"Error: {error}.\nCheck the file, and that its disk has room.", BAD_INPUT)
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        what = f"{type(error).__name__}: {error} ({frame.filename}, line {frame.lineno})"
        _end(f"Error: rulemine itself has failed, with {what}.\nPlease report this with the command.", INTERNAL_ERROR)


def _end(message: str, status: int) -> NoReturn:
    from rulemine.cli.messages import say
    from rulemine.rules.tokens import printable

    say("".join(printable(line) + "\n" for line in message.split("\n")))
    raise click.exceptions.Exit(status) from None


def prepare_streams() -> None:
    """Results are UTF-8 wherever they go, and so are help and messages."""
    # A file must not get the number of a standard stream that was closed, since libraries write to those.
    # So each closed one is left open on the null device.
    descriptor = os.open(os.devnull, os.O_RDWR)
    while descriptor <= 2:
        descriptor = os.open(os.devnull, os.O_RDWR)
    os.close(descriptor)
    sys.stderr = sys.stderr or io.StringIO()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def stop_on_signals() -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, _interrupt)


def _interrupt(*_: Any) -> None:
    """A second signal must not break into the cleaning up."""
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt
