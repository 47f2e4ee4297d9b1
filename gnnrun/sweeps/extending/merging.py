"""A three-way merge of configs: what a change does to today's files is done to the stored config, and nothing else."""

from typing import Any, NamedTuple

from gnnrun.errors import listing
from gnnrun.runs.reporter import Reporter
from gnnrun.store.config import Config
from gnnrun.store.settings import CONFIG_SOURCES, FOLDERS, is_bookkeeping
from gnnrun.store.spelling import GROUPS, as_typed

MISSING = object()

Options = dict[str, Any]


class Versions(NamedTuple):
    """The three values of one option. Any of them may be `MISSING`."""

    stored: Any
    before: Any
    """What today's files give for the stored job."""
    after: Any
    """What they give for the new job."""

    @property
    def was_edited(self) -> bool:
        """Whether a config file, or a default of gnnrun, has changed since the sweep began."""
        return MISSING not in (self.stored, self.before) and self.stored != self.before


def merge(stored: Config, before: Config, after: Config, typed_keys: list[str], reporter: Reporter) -> Config:
    """`before` and `after` are what today's files give without and with the typed values."""
    typed = {_whole_option(key) for key in typed_keys}
    new_groups = [group for group in GROUPS if _class_of(before, group) != _class_of(after, group)]
    merged = {}
    kept = []
    for key, versions in _versions_by_key(stored, before, after).items():
        is_edited = versions.was_edited and not is_bookkeeping(key)
        if key in typed or key in CONFIG_SOURCES:
            merged[key] = versions.after
        elif _follows_the_change(key, versions, new_groups):
            merged[key] = versions.after
            if is_edited and versions.after not in (versions.stored, MISSING):
                reporter.warn(_conflict(key, versions))
        else:
            merged[key] = versions.stored
            if is_edited:
                kept.append(f"{key}={as_typed(versions.stored)}")
    if kept:
        reporter.note(f"Today's config files differ from the sweep's. New jobs keep {listing(kept, 4)}.")
    return _config_of({key: value for key, value in merged.items() if value is not MISSING})


def _follows_the_change(key: str, versions: Versions, new_groups: list[str]) -> bool:
    if key in FOLDERS:  # The new runs belong beside the old ones, wherever a file would put them.
        return False
    if versions.after != versions.before:
        return True
    # Another class has exactly its own options, even those that the stored job is too old to have.
    is_of_a_new_class = key.partition(".")[0] in new_groups
    return is_of_a_new_class and MISSING in (versions.stored, versions.after)


def _conflict(key: str, versions: Versions) -> str:
    stored, before, after = map(as_typed, versions)
    return (
        f"The sweep has {key}={stored} where today's config files give {before}. Some new jobs take {key}={after} "
        "from those files."
    )


def _class_of(config: Config, group: str) -> tuple[str, str]:
    section = config.section(group)
    return section.choice, section.target


def _whole_option(key: str) -> str:
    """The key of `_options_of` that holds this one: `model.sizes` for `model.sizes.first`."""
    if key.startswith("mlflow."):
        return key
    return ".".join(key.split(".")[:2])


def _versions_by_key(*configs: Config) -> dict[str, Versions]:
    stored, before, after = map(_options_of, configs)
    return {
        key: Versions(stored.get(key, MISSING), before.get(key, MISSING), after.get(key, MISSING))
        for key in stored | after
    }


def _options_of(config: Config) -> Options:
    """By keys such as `model.heads`. Unlike `Config.flatten` it keeps a mapping whole, so that it can be undone."""
    plain = config.to_plain()
    options = {f"mlflow.tags.{name}": value for name, value in plain["mlflow"].pop("tags").items()}
    for key, value in plain.items():
        if key in (*GROUPS, "mlflow"):
            options |= {f"{key}.{name}": inner for name, inner in value.items()}
        else:
            options[key] = value
    return options


def _config_of(options: Options) -> Config:
    plain: dict[str, Any] = {"mlflow": {"tags": {}}}
    for key, value in options.items():
        group, _, name = key.partition(".")
        if key.startswith("mlflow.tags."):
            plain["mlflow"]["tags"][name.removeprefix("tags.")] = value
        elif name:
            plain.setdefault(group, {})[name] = value
        else:
            plain[key] = value
    return Config.from_plain(plain)
