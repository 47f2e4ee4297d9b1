"""Where MLflow's store is, and how to speak of it without giving away a password or a token."""

import os
import re
from pathlib import Path
from urllib.parse import quote, unquote

VARIABLE = "MLFLOW_TRACKING_URI"
SCHEME = re.compile(r"[A-Za-z][\w+.-]*://")
HOST_THEN_MORE = re.compile(r"([\w.-]*|\[[\w:]+\])(:\d+)?[/?#]")


class TrackingUri:
    """`scheme://user:password@host/path?query`, where the password may hold any character, escaped or not.

    The user name and each value of the query count as secrets, since tokens are passed in both.
    """

    def __init__(self, typed: str) -> None:
        scheme = SCHEME.match(typed)
        self._scheme = scheme.group() if scheme else ""
        rest = typed.removeprefix(self._scheme)
        starts_with_host = bool(HOST_THEN_MORE.match(rest))
        self._login, _, self._place = ("", "", rest) if starts_with_host else rest.rpartition("@")
        self._host_is_unclear = bool(re.search(r"@.*[/?#]", self._login, re.DOTALL))

        address, *query = re.split(r"[?#&;]", self._place)
        self.shown = self._scheme + address
        self._secrets = [*self._login.split(":", 1), *(part.split("=", 1)[-1] for part in query)]
        # In `a:1/b@c`, `1/b` is a port and a path, or a password.
        is_local = self._scheme in ("", "sqlite://", "file://") and starts_with_host and ":" not in rest
        if self._host_is_unclear or ("@" in self._place and not is_local):
            self.shown = f"${VARIABLE}"
            self._secrets += re.split(r"[:@/?#&;=]", rest)

    @property
    def is_server(self) -> bool:
        return self._scheme.lower() in ("http://", "https://")

    def for_mlflow(self) -> str:
        """With the password escaped, so that no part of it is taken for a host, and with a local path made absolute."""
        if self._host_is_unclear:
            raise ValueError("its host is unclear: write every @ but the one before the host as %40")
        if self._login:
            return f"{self._scheme}{':'.join(map(_escaped, self._login.split(':', 1)))}@{self._place}"
        if re.match(r"sqlite:///(?!/|:memory:|file:)", self._scheme + self._place):
            return f"{sqlite_uri(Path.cwd())}{self._place}"
        if not self._scheme and Path(self._place).is_dir():
            return str(Path(self._place).resolve())
        return self._scheme + self._place

    def redact(self, text: str) -> str:
        """`text` without the secrets, however they are escaped in it."""
        from_environment = [os.environ.get(f"MLFLOW_TRACKING_{name}", "") for name in ("PASSWORD", "TOKEN")]
        secrets = {form for secret in self._secrets + from_environment for form in (secret, unquote(secret)) if form}
        if not secrets:
            return text
        patterns = ("".join(map(_any_spelling, secret)) for secret in sorted(secrets, key=len, reverse=True))
        return re.sub("|".join(patterns), "***", text, flags=re.IGNORECASE)


def sqlite_uri(path: Path) -> str:
    """SQLAlchemy 2.1 decodes %-escapes in the path and 2.0 does not, so it is asked to write its own URI."""
    from sqlalchemy import URL, make_url

    uri = URL.create("sqlite", database=str(path)).render_as_string()
    if make_url(uri).database != str(path):
        raise ValueError("a path with a ? in it needs SQLAlchemy 2.1")
    return uri


def _escaped(text: str) -> str:
    """Escapes that are already there are kept."""
    return re.sub(r"%(?![0-9A-Fa-f]{2})", "%25", quote(text, safe="%", errors="surrogateescape"))


def _any_spelling(character: str) -> str:
    escaped = "".join(f"%{byte:02x}" for byte in character.encode(errors="surrogateescape"))
    spellings = dict.fromkeys([escaped, repr(character)[1:-1], character])
    return f"(?:{'|'.join(map(re.escape, spellings))})"
