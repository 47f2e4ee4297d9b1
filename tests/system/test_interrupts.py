"""Ctrl-C ends a command even if its KeyboardInterrupt gets lost."""

import contextlib
import signal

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
