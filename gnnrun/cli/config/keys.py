"""Refusing keys that are no options. It takes the config files alone, so a typo is answered without loading torch."""

import contextlib
import difflib
from collections.abc import Collection, Iterator
from typing import Any

from gnnrun.cli.config.configs import Configs
from gnnrun.cli.config.files.file import ALL_GROUPS
from gnnrun.cli.config.files.merging import ONLY_IN_FILES, SEARCH_OPTIONS, TAGS, Composition, is_for_session
from gnnrun.cli.config.files.reading import read_settings, read_text
from gnnrun.cli.config.files.references import own_keys_read, own_roots_in_use, root_of
from gnnrun.cli.config.overrides import Argument
from gnnrun.errors import InputError, listing, suggest
from gnnrun.store.spelling import GROUPS, flatten


def key_problems(arguments: Collection[Argument], composition: Composition, configs: Configs) -> list[str]:
    """A sentence for each key, of the arguments or in the files, that is no option."""
    options = options_in(composition)
    problems = []
    for argument in arguments:
        key = argument.key
        if is_for_session(key) and argument.origin is not None:
            problems.append(argument.located(f"{key} holds for the whole command, so no axis or variant can set it."))
        elif key in SEARCH_OPTIONS:
            problems.append(only_for_a_search(key))
        elif not (key in options or configs.is_group(key) or _is_a_tag(key) or _is_left_to_the_class(argument)):
            problems.append(argument.located(_not_an_option(key, options, composition, configs)))
    problems.extend(_problems_in_files(arguments, composition, configs))
    return problems


def options_in(composition: Composition) -> list[str]:
    """The keys that the command line can set."""
    keys = flatten(composition.values)
    return [key for key in keys if "_target_" not in key and root_of(key) not in ONLY_IN_FILES]


def only_for_a_search(key: str) -> str:
    return f"{key} is an option of `gnnrun tune`. Put `tune` after `gnnrun`, also with --cfg job, or leave {key} out."


def _problems_in_files(arguments: Collection[Argument], composition: Composition, configs: Configs) -> Iterator[str]:
    """A key of the user's own is fine if some interpolation reads it."""
    helpers = own_roots_in_use(composition, arguments) | set(map(root_of, own_keys_read(composition.interpolations)))
    options = [key for key in composition.built_in_keys if "_target_" not in key]
    typed = {argument.key for argument in arguments}
    for key, setting in composition.origins.items():
        root = setting.keys[0]
        names_a_class = f"{root}._target_" in composition.origins or f"{root}._target_" in typed
        is_left_to_the_class = root in GROUPS and (names_a_class or not setting.counts_as_typed)
        if key in (*options, *ALL_GROUPS) or _is_a_tag(key) or is_left_to_the_class:
            continue
        if root in GROUPS and setting.keys[1:] == ("name",):
            yield setting.located(f"{key} is not an option. To choose the {root}, write `_choice_: {setting.value}`.")
        elif root in GROUPS or root not in helpers:
            yield setting.located(_not_an_option(key, options, composition, configs))
    for key, axis in composition.axes.items():
        if key not in typed:
            yield axis.located(f"a file that a sweep picks cannot sweep {key} itself. Move that to an experiment.")


def _is_a_tag(key: str) -> bool:
    return key == TAGS or key.startswith(f"{TAGS}.")


def _is_left_to_the_class(argument: Argument) -> bool:
    """`+model.KEY` may add what the file lacks, and `model._target_` names another class. Its signature judges them."""
    group, _, name = argument.key.partition(".")
    return group in GROUPS and name != "" and (argument.adds or name == "_target_")


def _not_an_option(key: str, options: list[str], composition: Composition, configs: Configs) -> str:
    group, _, name = key.partition(".")
    is_in_a_group = group in GROUPS and name != ""
    if is_in_a_group and name.startswith("args.") and "args" in composition.values[group]:
        return f"{key} needs a plus: +{key}=..."
    problem = f"{key} is not an option"
    if is_in_a_group:
        problem += f" with {group}={composition.choices[group]}"
    for option in options:
        if _last_name(option) == _last_name(key):  # The right name in the wrong group, as with `patience`.
            return f"{problem}. Did you mean {option}?"
    if is_in_a_group:
        return f"{problem}. {_hint_in_group(key, options, composition, configs)}"
    return f"{problem}. {suggest(key, [*options, *ALL_GROUPS])}"


def _hint_in_group(key: str, options: list[str], composition: Composition, configs: Configs) -> str:
    group, _, name = key.partition(".")
    if not _is_built_in(group, composition):
        return f"If its class takes it, add it to the config file, or write +{key}=..."
    section = composition.values[group]
    if "args" in section and not difflib.get_close_matches(name, section):
        return f"If PyG's class takes it, write +{group}.args.{name}=..."
    others = _choices_with(key, configs)
    if others:
        return f"It is one with {group}={listing(others, 5)}."
    return suggest(key, [option for option in options if option.startswith(f"{group}.")])


def _choices_with(key: str, configs: Configs) -> list[str]:
    """The choices of the key's group whose files set it."""
    group, _, name = key.partition(".")
    found = []
    for choice, path in configs.choices(group).items():
        with contextlib.suppress(InputError):  # A faulty file that was not chosen is not the matter here.
            if any(setting.keys in ((group, name), (name,)) for setting in read_settings(read_text(path), path)):
                found.append(choice)
    return found


def _is_built_in(group: str, composition: Composition) -> bool:
    """The files of gnnrun's own classes list every option. A user's may leave some to the class's defaults."""
    section: Any = composition.values.get(group, {})
    return str(section.get("_target_")).startswith("gnnrun.")


def _last_name(key: str) -> str:
    return key.rpartition(".")[2]
