"""Where MLflow's store is, and how to speak of it without giving away a password or a token."""

import contextlib
import os
import re
from pathlib import Path
from urllib.parse import quote, unquote

VARIABLE = "MLFLOW_TRACKING_URI"
SCHEME = re.compile(r"[A-Za-z][\w+.-]*://")
HOST_THEN_MORE = re.compile(r"([\w.-]*|\[[\w:]+\])(:\d+)?[/?#]")
RELATIVE_SQLITE = re.compile(r"sqlite:///(?!/|:memory:|file:)")
DATABASE_SCHEME = re.compile(r"(sqlite|postgresql|mysql|mssql)(\+\w+)?://")
LOCAL_SCHEMES = ("", "sqlite://", "file://")
SECRET_VARIABLES = ("MLFLOW_TRACKING_PASSWORD", "MLFLOW_TRACKING_TOKEN")


class TrackingUri:
    """`scheme://user:password@host/path?query`, where the password may hold any character, escaped or not.

    The user name and each value of the query count as secrets, since tokens are passed in both.
    """

    def __init__(self, typed: str) -> None:
        scheme = SCHEME.match(typed)
        self._scheme = scheme.group() if scheme else ""
        self._after_scheme = typed.removeprefix(self._scheme)
        self._starts_with_host = HOST_THEN_MORE.match(self._after_scheme) is not None
        if self._starts_with_host:
            self._login = ""
            self._place = self._after_scheme
        else:
            self._login, _, self._place = self._after_scheme.rpartition("@")
        self._address, *self._query = re.split(r"[?#&;]", self._place)

    @property
    def is_server(self) -> bool:
        return self._scheme.lower() in ("http://", "https://")

    @property
    def is_database(self) -> bool:
        return DATABASE_SCHEME.fullmatch(self._scheme) is not None

    @property
    def sqlite_file(self) -> Path | None:
        """The file, if this is the URI of an SQLite database in one."""
        if self._scheme != "sqlite://" or self._after_scheme.startswith(("/:memory:", "/file:")):
            return None
        from sqlalchemy import make_url

        with contextlib.suppress(ValueError):  # MLflow will say what is wrong with it.
            path = make_url(self._scheme + self._after_scheme).database
            return Path(path).resolve() if path else None
        return None

    @property
    def shown(self) -> str:
        """The URI without its secrets or, where those cannot be told from the rest, the name of the variable."""
        if self._any_part_may_be_secret():
            return f"${VARIABLE}"
        return self._scheme + self._address

    def for_mlflow(self) -> str:
        """With the password escaped, so that no part of it is taken for a host, and with a local path made absolute."""
        if self._host_is_unclear():
            raise ValueError("its host is unclear: write every @ but the one before the host as %40")
        if self._login:
            login = ":".join(_escaped(part) for part in self._login.split(":", 1))
            return f"{self._scheme}{login}@{self._place}"
        if RELATIVE_SQLITE.match(self._scheme + self._place):
            return f"{sqlite_uri(Path.cwd())}{self._place}"
        if not self._scheme and Path(self._place).is_dir():
            return str(Path(self._place).resolve())
        return self._scheme + self._place

    def redact(self, text: str) -> str:
        """`text` without the secrets, however they are escaped in it."""
        secrets = set()
        for secret in self._secrets():
            if secret:
                secrets.update([secret, unquote(secret)])
        if not secrets:
            return text
        longest_first = sorted(secrets, key=len, reverse=True)  # One secret may be the start of another.
        pattern = "|".join(_in_any_spelling(secret) for secret in longest_first)
        return re.sub(pattern, "***", text, flags=re.IGNORECASE)

    def _secrets(self) -> list[str]:
        secrets = self._login.split(":", 1)
        secrets += [pair.split("=", 1)[-1] for pair in self._query]
        secrets += [os.environ.get(name, "") for name in SECRET_VARIABLES]
        if self._any_part_may_be_secret():
            secrets += re.split(r"[:@/?#&;=]", self._after_scheme)
        return secrets

    def _host_is_unclear(self) -> bool:
        """In `user:a@b/c@d` the host is `b` or `d`."""
        return re.search(r"@.*[/?#]", self._login, re.DOTALL) is not None

    def _any_part_may_be_secret(self) -> bool:
        """In `a:1/b@c`, `1/b` is a port and a path, or else a password."""
        if self._host_is_unclear():
            return True
        is_local_path = self._scheme in LOCAL_SCHEMES and self._starts_with_host and ":" not in self._after_scheme
        return "@" in self._place and not is_local_path


def sqlite_uri(path: Path) -> str:
    """SQLAlchemy 2.1 decodes %-escapes in the path and 2.0 does not, so it is asked to write its own URI."""
    from sqlalchemy import URL, make_url

    uri = URL.create("sqlite", database=str(path)).render_as_string()
    if make_url(uri).database != str(path):
        raise ValueError("a path with a ? in it needs SQLAlchemy 2.1")
    return uri


def _escaped(text: str) -> str:
    """Escapes that are already there are kept."""
    quoted = quote(text, safe="%", errors="surrogateescape")
    return re.sub(r"%(?![0-9A-Fa-f]{2})", "%25", quoted)


def _in_any_spelling(secret: str) -> str:
    """A pattern in which each character may stand as itself, as in a URL, or as in Python's `repr`."""
    pattern = ""
    for character in secret:
        as_in_url = "".join(f"%{byte:02x}" for byte in character.encode(errors="surrogateescape"))
        as_in_repr = repr(character)[1:-1]
        spellings = dict.fromkeys([as_in_url, as_in_repr, character])
        alternatives = "|".join(re.escape(spelling) for spelling in spellings)
        pattern += f"(?:{alternatives})"
    return pattern
