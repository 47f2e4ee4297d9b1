"""A primary config that gnnrun wrote: a run's config.yaml, a copy of one, or the output of `--cfg job`.

It has every value, so it gives the same run whatever the config files say by now. It may be somebody else's.
"""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gnnrun.cli.config.files.catalogue import BUILT_IN, Catalogue, base_file
from gnnrun.cli.config.files.defaults import Prepared
from gnnrun.cli.config.files.file import ALL_GROUPS, ConfigFile
from gnnrun.cli.config.files.merging import Composition, Layer, is_for_session
from gnnrun.cli.config.files.primary import Primary
from gnnrun.cli.config.files.sweeping import SINGLE_VALUED, is_sweep
from gnnrun.cli.config.setting import Setting, put, settings_of
from gnnrun.cli.console import short
from gnnrun.errors import InputError
from gnnrun.store.migrations.classes import MOVED_CLASSES
from gnnrun.store.migrations.records import upgrade_record
from gnnrun.store.settings import CONFIG_SOURCES, training_options
from gnnrun.store.spelling import GROUPS, NO_TRANSFORM, escaped, flatten

if TYPE_CHECKING:
    from gnnrun.store.config import Config
    from gnnrun.store.records import JobRecord
    from gnnrun.store.user_code.code import UserCode

RECORDS = ("result.json", "job.json")


def is_in_a_run(path: Path) -> bool:
    return path.name == "config.yaml" and any(path.with_name(name).is_file() for name in RECORDS)


@dataclass
class Saved(Primary):
    trust: bool = False
    _record: "JobRecord | None" = field(init=False, default=None)

    def __post_init__(self) -> None:
        self.file = _upgraded(self.file)
        if is_in_a_run(self.file.path):
            from gnnrun.store.folders import RunFolder  # Brings in pandas.

            _require_only_values(self.file)
            self._record = RunFolder(self.file.path.parent).job_record()

    @property
    def folders(self) -> list[Path]:
        """The config folders that it names may hold code, and so may a run's own folder."""
        named = _plain(self.file).get("config_dirs") if self.trust else None
        folders = [Path(str(folder)) for folder in named] if isinstance(named, list) else []
        own = super().folders if self._record is None else []
        return [*own, *(folder for folder in folders if folder.is_dir())]

    @property
    def repeated(self) -> "JobRecord | None":
        return self._record

    def without_stale_name(self, config: "Config") -> "Config":
        """The run's name may spell out its options, as `sage-s0` does, so only the same run keeps it."""
        if self._record is None:
            return config
        is_same_run = training_options(config) == training_options(self._record.config)
        return config if is_same_run else config.with_values({"mlflow.run_name": None})

    def make_code(self) -> "UserCode":
        from gnnrun.store.config import Config
        from gnnrun.store.user_code.code import UserCode

        manifest = None if self._record is None else self._record.code
        return UserCode.stored(self.file.path.parent, manifest, [Config.from_plain(_plain(self.file))], self.trust)

    def prepare(self, catalogue: Catalogue) -> Prepared:
        """gnnrun's own files of its choices are read too, for the case that the command line changes another choice."""
        choices = [setting for setting in self.file.settings if setting.key in ALL_GROUPS]
        others = [setting for setting in self.file.settings if setting not in choices and not _says_nothing(setting)]
        prepared = Primary(replace(self.file, settings=others)).prepare(catalogue)
        for choice in choices:
            defaults = _built_in_options(choice)
            self._require_own_section(choice, defaults)
            prepared.overrides[f"override /{choice.key}"] = choice.text if defaults else None
        return prepared

    def _require_own_section(self, choice: Setting, defaults: dict[str, Any]) -> None:
        """`_choice_` is only a label here. Edited alone, it would put one model's name on another's scores."""
        if is_sweep(choice):
            raise choice.refusal(f"{choice.key} takes one choice here. Sweep it in hydra.sweeper.params, or type it.")
        section = _plain(self.file)[choice.key]
        telling = [name for name in ("_target_", "name") if defaults.get(name) is not None]
        is_anothers = any(section.get(name) != defaults[name] for name in telling)
        if is_anothers and str(section["_target_"]).startswith("gnnrun.") and not self._is_as_recorded(choice):
            raise choice.refusal(
                f"the options under {choice.key} are not those of {choice.text}. To change the {choice.key}, leave the "
                f"file as it was and type {choice.key}={choice.text}."
            )

    def layer(self, layer: Layer, so_far: Composition, experiments_keys: set[str]) -> Layer:
        if so_far.choices["experiment"] is not None:
            raise InputError(
                f"{short(self.file.path)} sets every option, so an experiment has no effect. Leave it out."
            )
        choices = {setting.key: setting for setting in self.file.settings if setting.key in ALL_GROUPS}
        replaced = [group for group in GROUPS if so_far.choices[group] not in (None, choices[group].text)]
        so_far.choices["experiment"] = choices.pop("experiment").text if "experiment" in choices else None
        for group in GROUPS:
            if group not in replaced:
                so_far.choices[group] = choices[group].text
                so_far.values[group] = {}  # An option that is left out was left to its class.
        so_far.values["model_task"] = so_far.values["model_task"] if "model" in replaced else None
        settings = []
        for setting in layer.settings:
            if self._still_applies(setting, choices, replaced, so_far) and not self._is_stale_folder(setting):
                settings.append(self._as_saved(setting))
        return Layer(layer.role, settings, choices)

    def _still_applies(
        self, setting: Setting, choices: dict[str, Setting], replaced: list[str], so_far: Composition
    ) -> bool:
        group = setting.keys[0]
        if group in replaced:  # The defaults of the old choice are not for the new one.
            defaults = _built_in_options(choices[group])
            return bool(defaults) and defaults.get(setting.keys[-1]) != setting.value
        if setting.key in _model_options() and {"model", "task"}.intersection(replaced):
            return setting.value is not None and so_far.values[setting.key] is not None
        return True

    def _is_stale_folder(self, setting: Setting) -> bool:
        """The folders of a run that was moved, or that came from another machine, give way to the usual ones."""
        if not self._is_as_recorded(setting):
            return False
        if setting.key == "data_dir":
            return not Path(setting.value).is_dir()
        return setting.key == "output_dir" and Path(setting.value, "runs") != self.file.path.parent.parent

    def _as_saved(self, setting: Setting) -> Setting:
        """Its run was accepted, so only what has been edited since is refused for having no effect."""
        value = setting.value
        if setting.key == "init_from" and isinstance(value, str) and self._is_as_recorded(setting):
            beside = self.file.path.parent.with_name(Path(value).name)
            value = value if Path(value).exists() or not beside.exists() else escaped(str(beside))
        is_edited = self._record is not None and not self._is_as_recorded(setting)
        return replace(setting, value=value, text=value, counts_as_typed=is_edited or is_sweep(setting))

    def _is_as_recorded(self, setting: Setting) -> bool:
        if self._record is None:
            return False
        return escaped(flatten(self._record.config.to_plain()).get(setting.key, {})) == setting.value


def _says_nothing(setting: Setting) -> bool:
    """`--cfg job` prints `jobs: auto`, which is the default, and so does not ask a search to use workers."""
    return setting.key in CONFIG_SOURCES or (setting.key == "jobs" and setting.value == "auto")


def _built_in_options(choice: Setting) -> dict[str, Any]:
    """What gnnrun's own file of that choice sets, by the last part of each key. It is empty if there is none."""
    path = BUILT_IN / choice.key / f"{choice.text}.yaml"
    if choice.key not in GROUPS or not path.is_file():
        return {}
    file = ConfigFile.read(path)
    inside = [setting for setting in file.settings if file.package is None or setting.keys[0] == choice.key]
    return {setting.keys[-1]: setting.value for setting in inside}


def _model_options() -> list[str]:
    """The root options that a model's file sets, such as `layers`."""
    unset = [setting.key for setting in base_file().settings if setting.value is None]
    return [key for key in unset if key in SINGLE_VALUED and key not in ("split_seed", "variant")]


def _plain(file: ConfigFile) -> dict[str, Any]:
    plain: dict[str, Any] = {}
    for setting in file.settings:
        put(plain, (*setting.keys, "_choice_") if setting.key in GROUPS else setting.keys, setting.value)
    return plain


def _upgraded(file: ConfigFile) -> ConfigFile:
    """One of format 1 is known by the old names of its classes. Its `${` were not escaped."""
    plain = _plain(file)
    if any(str(plain[group]["_target_"]) in MOVED_CLASSES for group in GROUPS if group in plain):
        upgrade_record({"format": 1, "config": plain})
        return replace(file, settings=list(settings_of((), escaped(plain), file.path)))
    if "transform" not in plain:
        return replace(file, settings=[*file.settings, *settings_of(("transform",), NO_TRANSFORM, file.path)])
    return file


def _may_hide_transforms(setting: Setting) -> bool:
    """An interpolation or a sweep could stand for a list of them, which is only text until it is resolved."""
    holds_transforms = {"transform", "pre_transform", "args"}.intersection(map(str, setting.keys))
    is_indirect = "${" in str(setting.value) or (is_sweep(setting) and "{" in str(setting.value))
    return bool(holds_transforms and is_indirect)


def _require_only_values(file: ConfigFile) -> None:
    """A run's folder must not decide where anything is sent, nor name a class that the check for trust cannot see."""
    refused = [] if file.defaults is None else [file.defaults]
    for setting in file.settings:
        names_a_class = setting.keys[-1] == "_target_" or setting.key == "model.conv"
        hides_a_class = setting.keys[0] == "variants" or (names_a_class and "${" in str(setting.value))
        if hides_a_class or _may_hide_transforms(setting) or is_for_session(setting.key):
            refused.append(setting)
    for setting in refused:
        if setting.value is not None:
            raise setting.refusal(
                f"a run's config.yaml cannot set {setting.key}. Type it, or copy the file out of the run's folder."
            )
