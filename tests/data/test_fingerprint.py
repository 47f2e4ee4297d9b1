import hashlib
from dataclasses import dataclass, field

import numpy as np

from gnnrun.data.fingerprint import NOT_CONTENT, fingerprint_of


@dataclass
class Example:
    ids: np.ndarray
    values: np.ndarray
    added_later: int = 0
    remark: str = field(default="", metadata=NOT_CONTENT)


IDS = np.array(["a", "b"], dtype=object)
VALUES = np.array([1, 2], dtype=np.uint8)


def sha256(content):
    return hashlib.sha256(content).hexdigest()[:32]


def test_a_dataclass_is_hashed_as_its_fields_names_and_values():
    assert fingerprint_of(Example(IDS, VALUES, added_later=3)) == sha256(b"'ids'a\0b'values'\1\2'added_later'3")


def test_defaults_and_fields_that_are_not_content_do_not_count():
    assert fingerprint_of(Example(IDS, VALUES, remark="any")) == sha256(b"'ids'a\0b'values'\1\2")


def test_a_class_may_say_what_stands_for_it():
    class Own(Example):
        def fingerprint_parts(self):
            yield self.values[::-1]

    assert fingerprint_of(Own(IDS, VALUES)) == sha256(b"\2\1")
