"""One call from Python. It leaves the caller's process as it found it, and words its messages for Python."""

import contextlib
import inspect
import logging
import threading
import warnings
from collections.abc import Collection, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field

import torch

from gnnrun.errors import InputError, RunWarning
from gnnrun.inference.new_data.wording import for_python
from gnnrun.store.user_code.imports import release_user_modules

LOGGER = logging.getLogger("gnnrun")
ONE_AT_A_TIME = threading.Lock()
"""torch's number of threads, its random state and the modules of a run's own code each belong to the whole process."""


@dataclass
class Call:
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


_current_call: ContextVar[Call | None] = ContextVar("current call", default=None)


@contextlib.contextmanager
def call_from_python(option_names: Collection[str] | None = None) -> Iterator[Call]:
    """When it ends, the notes are logged and the warnings issued. `option_names` are those of the data set."""
    outer = _current_call.get()
    if outer is not None:  # Loading makes a model, and each is a call. A message must be reworded only once.
        yield outer
        return

    call = Call()
    with ONE_AT_A_TIME:
        token = _current_call.set(call)
        num_threads = torch.get_num_threads()
        try:
            yield call
        except InputError as error:
            error.args = tuple(for_python(problem, option_names) for problem in error.args)
            raise
        finally:
            torch.set_num_threads(num_threads)
            release_user_modules()
            _current_call.reset(token)

    call.notes = [for_python(note, option_names) for note in call.notes]
    for note in call.notes:
        LOGGER.info("%s", note)
    for warning in call.warnings:
        warnings.warn(for_python(warning, option_names), RunWarning, stacklevel=_levels_to_the_caller())


def _levels_to_the_caller() -> int:
    """So that a warning names the user's line, whichever of gnnrun's functions they called."""
    frame = inspect.currentframe()
    levels = 0
    while frame is not None and frame.f_globals.get("__name__", "").partition(".")[0] in ("gnnrun", "contextlib"):
        frame = frame.f_back
        levels += 1
    return levels
