"""Which keys the interpolations in a config read."""

import re
from collections.abc import Iterable

from gnnrun.cli.config.files.catalogue import root_keys
from gnnrun.cli.config.files.file import ALL_GROUPS
from gnnrun.cli.config.files.merging import TRACKING_URI, VARIABLES, Composition
from gnnrun.cli.config.overrides import Argument
from gnnrun.store.spelling import flatten

REFERENCE = re.compile(r"""\$\{\s*(?:oc\.(?!env)[\w.]+:)?[\s'"]*(?P<dots>\.*)\[?(?P<key>[\w-]++(?:\.[\w-]+)*+)(?!:)""")
"""Finds the key that an interpolation reads, and not the name of a resolver or of a variable."""


def root_of(key: object) -> str:
    return str(key).partition(".")[0]


def is_own(key: str) -> bool:
    """Whether it is a key of the user's own, which is there only to be read."""
    return root_of(key) not in (*root_keys(), *ALL_GROUPS, "hydra")


def own_keys_read(texts: Iterable[object]) -> set[str]:
    return {found["key"] for text in texts for found in REFERENCE.finditer(str(text)) if is_own(found["key"])}


def own_roots_in_use(composition: Composition, arguments: Iterable[Argument]) -> set[str]:
    texts = [composition.values, *(setting.value for setting in composition.session.values())]
    return set(map(root_of, own_keys_read([*texts, *(argument.text for argument in arguments)])))


def secret_keys(composition: Composition, arguments: Iterable[Argument]) -> set[str]:
    """The user's own keys that the tracking URI or a variable is made of, directly or through other keys."""
    texts = flatten(composition.values) | {argument.key: argument.text for argument in arguments}
    session = composition.session.items()
    unread = [(key, setting.value) for key, setting in session if key.startswith((TRACKING_URI, VARIABLES))]
    secrets: set[str] = set()
    while unread:
        holder, text = unread.pop()
        for found in REFERENCE.finditer(str(text)):
            # One such as `${.password}` reads a neighbour of the key that holds it.
            parents = str(holder).split(".")[: -len(found["dots"])] if found["dots"] else []
            key = ".".join([*parents, found["key"]])
            if key not in secrets:
                secrets.add(key)
                unread += [(name, value) for name, value in texts.items() if overlaps(str(name), key)]
    return set(filter(is_own, secrets))


def overlaps(key: str, other: str) -> bool:
    """As `login` and `login.password` do."""
    return f"{key}.".startswith(f"{other}.") or f"{other}.".startswith(f"{key}.")
