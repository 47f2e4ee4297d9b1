"""Standard output and error that outlive their reader, so that `gnnrun ... | head` does not end the work."""

import errno
import io
import os
import sys
from pathlib import Path
from typing import Any, TextIO

READER_GONE = (errno.EPIPE, errno.ECONNRESET, errno.EIO)
"""A closed pipe, socket and terminal."""


class _ForgivingFile(io.FileIO):
    """Discards what is written once nobody reads it."""

    def write(self, content: Any) -> int:
        try:
            return super().write(content)
        except OSError as error:
            if error.errno not in READER_GONE:
                raise
            return len(content)


def survive_closed_output() -> None:
    """Lets whatever prints go on after its reader has left, the user's own code included.

    It replaces `sys.stdout` and `sys.stderr`, so it is only for a process that gnnrun owns.
    """
    sys.stdout = _forgiving(sys.stdout)
    sys.stderr = _forgiving(sys.stderr)


def _forgiving(stream: TextIO | None) -> TextIO:
    if stream is None:  # Closed before Python started.
        return Path(os.devnull).open("w", encoding="utf-8")
    file = _ForgivingFile(stream.fileno(), "w", closefd=False)
    return io.TextIOWrapper(io.BufferedWriter(file), stream.encoding, errors="replace", line_buffering=True)
