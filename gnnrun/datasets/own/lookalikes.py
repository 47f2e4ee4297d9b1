"""Warning of names that may be one name spelled in two ways."""

from collections import defaultdict
from collections.abc import Iterable

from gnnrun.errors import listing
from gnnrun.tables import cells


def lookalike_notes(names: Iterable[str], plural: str) -> list[str]:
    """A note if some of the distinct `names` of these `plural` differ only in letter case, width or the like.

    Relations and sensors are ids, in which such a difference may be meant, so they are not merged as classes are.
    """
    by_key = defaultdict(list)
    for name in names:
        by_key[cells.category_key(name)].append(name)
    groups = [" and ".join(map(repr, spellings)) for spellings in by_key.values() if len(spellings) > 1]
    if not groups:
        return []
    return [f"Read as different {plural}: {listing(groups, 4)}. If they are the same, spell them alike."]
