"""The checks of root options that need no class. So a bad value is refused without waiting for torch to load."""

from gnnrun.options import MODEL_OPTIONS, TRAINER_OPTIONS, Seed, Width, device_problems
from gnnrun.runs.options.signatures import check_value
from gnnrun.store.config import Config


def problems_at_the_root(config: Config) -> list[str]:
    """What is wrong whichever classes the config names."""
    problems = check_value("seed", config.seed, Seed)
    for key in TRAINER_OPTIONS:
        if getattr(config, key) is None:
            problems.append(f"{key} needs a number.")
    if config.hidden is not None:
        problems += check_value("hidden", config.hidden, Width)
    problems += check_value("split_seed", config.split_seed, Seed | None)
    problems += check_value("refit", config.refit, bool)
    problems += check_value("freeze", config.freeze, bool)
    if config.freeze and config.init_from is None:
        problems.append("freeze=true has no effect without init_from=RUN. Give that too, or leave it out.")
    return problems + device_problems(config.device)


def problems_with_built_in_classes(config: Config) -> list[str]:
    """Also the values that none of gnnrun's classes takes. A user's own class may take others, and is asked later."""
    problems = []
    if config.names_only_built_in_classes:
        for key, allowed in (MODEL_OPTIONS | TRAINER_OPTIONS).items():
            if getattr(config, key) is not None:
                problems += check_value(key, getattr(config, key), allowed)
    return problems + problems_at_the_root(config)
