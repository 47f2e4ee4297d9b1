"""The commands and Python examples in the docs of gnnrun 0.1.0 still work.

tests/test_docs.py runs those that today's docs still have, so only the others are run here.
"""

from typing import NamedTuple

import pytest
from doc_pages import PAGES, Command, File, Python, Reader, SampleData, page_text, released_pages, steps_of


class Example(NamedTuple):
    """A command or a Python example, with the earlier steps of its page that give it its meaning."""

    step: Command | Python
    files: tuple[SampleData | File, ...]
    made_by: "Example | None"
    """The command that made the run or sweep that this one opens."""


def examples_of(steps):
    """Each example by its position among the steps."""
    examples = {}
    latest_training = None
    for position, step in enumerate(steps):
        if isinstance(step, Command | Python):
            made_by = latest_training if opens_a_folder(step) else None
            examples[position] = Example(step, files_read_by(step, steps[:position]), made_by)
        if isinstance(step, Command) and step.trains:
            latest_training = examples[position]
    return examples


def opens_a_folder(step):
    return isinstance(step, Command) and any(word in step.text for word in ("RUN", "SWEEP", "report", "resume"))


def files_read_by(step, earlier):
    files = []
    if ".csv" in step.text:
        files += [other for other in earlier if isinstance(other, SampleData)]
    if "--config-dir" in step.text or "config_dir" in step.text:
        files += [other for other in earlier if isinstance(other, File)]
    return tuple(files)


def is_covered(example, by):
    if isinstance(example.step, Python):  # An example that has only gained lines at its end still runs the old ones.
        return any(isinstance(other.step, Python) and other.step.text.startswith(example.step.text) for other in by)
    return example in by


def steps_to_take(released, current_pages):
    """The released examples that no current page has, with the commands and files that they need."""
    current = [example for steps in current_pages for example in examples_of(steps).values()]
    examples = examples_of(released)
    needed = set()
    for example in examples.values():
        if not is_covered(example, by=current):
            needed |= with_its_makers(example)
    if not needed:
        return []
    return [step for position, step in enumerate(released) if position not in examples or examples[position] in needed]


def with_its_makers(example):
    if example is None:
        return set()
    return {example} | with_its_makers(example.made_by)


def dropped_steps():
    current_pages = [steps_of(page_text(name)) for name in PAGES]
    by_page = {name: steps_to_take(steps_of(text), current_pages) for name, text in released_pages().items()}
    return [pytest.param(steps, id=name) for name, steps in by_page.items() if steps]


@pytest.mark.parametrize("steps", dropped_steps())
def test_released_examples_that_the_docs_no_longer_have(gnnrun, monkeypatch, steps):
    reader = Reader(gnnrun, monkeypatch)
    for step in steps:
        reader.take(step)


def test_the_record_holds_all_the_released_examples():
    steps = [step for text in released_pages().values() for step in steps_of(text)]
    counts = {kind: sum(isinstance(step, kind) for step in steps) for kind in (Command, File, Python)}
    assert counts == {Command: 63, File: 9, Python: 1}


def test_only_what_changed_is_run_again():
    layer = File("mine/layer.py", "old")
    plain = Command(("layers=2",))
    own = Command(("--config-dir", "mine", "model=layer"))
    predict = Command(("predict", "RUN", "--trust", "--out", "a.xlsx"))
    released = [layer, plain, own, predict]

    assert steps_to_take(released, [released]) == []
    assert steps_to_take(released, [[plain], [layer, own, predict]]) == []
    assert steps_to_take(released, [[layer, own, predict]]) == [layer, plain]
    assert steps_to_take(released, [[layer, plain, own]]) == [layer, own, predict]
    assert steps_to_take(released, [[File("mine/layer.py", "new"), plain, own, predict]]) == [layer, own, predict]
