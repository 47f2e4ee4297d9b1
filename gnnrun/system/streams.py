"""Standard output and error that outlive their reader, so that `gnnrun ... | head` does not end the work."""

import errno
import io
import os
import sys
from pathlib import Path
from typing import Any, TextIO

READER_GONE = (errno.EPIPE, errno.ECONNRESET, errno.EIO)
"""A closed pipe, socket and terminal."""


class _Output(io.FileIO):
    def write(self, content: Any) -> int:
        try:
            return super().write(content)
        except OSError as error:
            if error.errno not in READER_GONE:
                raise
            return len(content)


def survive_closed_output() -> None:
    """For a process that gnnrun owns. It covers whatever prints, the user's own code included."""
    sys.stdout = _forgiving(sys.stdout)
    sys.stderr = _forgiving(sys.stderr)


def _forgiving(stream: TextIO | None) -> TextIO:
    if stream is None:  # Closed before Python started.
        return Path(os.devnull).open("w", encoding="utf-8")
    output = io.BufferedWriter(_Output(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(output, stream.encoding, errors="replace", line_buffering=True)
