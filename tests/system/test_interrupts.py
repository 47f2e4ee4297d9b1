"""Ctrl-C ends a command even if its KeyboardInterrupt gets lost."""

import contextlib
import signal
import sys

import pytest

from gnnrun.system.interrupts import raise_if_interrupted, remembering_interrupts


@pytest.fixture(autouse=True)
def usual_handler():
    """A test runner that was started in the background ignores Ctrl-C."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def press_ctrl_c_unnoticed():
    with contextlib.suppress(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)


def test_a_lost_interrupt_ends_the_command_and_no_later_one():
    with pytest.raises(KeyboardInterrupt), remembering_interrupts():
        press_ctrl_c_unnoticed()
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    raise_if_interrupted()


def test_an_error_becomes_the_interrupt_only_if_it_follows_one():
    with pytest.raises(OSError, match="clean-up"), remembering_interrupts():
        raise OSError("clean-up")
    with pytest.raises(KeyboardInterrupt), remembering_interrupts():
        press_ctrl_c_unnoticed()
        raise OSError("clean-up")


def test_a_callers_own_handler_stays():
    received = []
    signal.signal(signal.SIGINT, lambda number, frame: received.append(number))
    with remembering_interrupts():
        signal.raise_signal(signal.SIGINT)
    signal.raise_signal(signal.SIGINT)
    assert received == [signal.SIGINT, signal.SIGINT]


def test_an_interrupt_in_a_finaliser_is_not_reported_but_other_errors_are(monkeypatch):
    class Interrupted:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    class Faulty:
        def __del__(self):
            raise ValueError

    reported = []
    monkeypatch.setattr(sys, "unraisablehook", lambda lost: reported.append(lost.exc_type))
    with pytest.raises(KeyboardInterrupt), remembering_interrupts():
        Interrupted()
        Faulty()
    assert reported == [ValueError]
