"""The packages that an exported model needs, pinned to the installed versions. gnnrun is never among them."""

import ast
import sys
from collections.abc import Callable, Iterable, Iterator
from importlib import metadata
from pathlib import Path

from gnnrun.store.config import Config
from gnnrun.store.user_code.trust import foreign_targets

ALWAYS_NEEDED = (
    "mlflow-skinny",
    "torch",
    "numpy",
    "pandas",
    "pyarrow",
    "scipy",
    "pydantic",
    "pyyaml",
    "psutil",
    "filelock",
    "beautifulsoup4",
)
SOMETIMES_NEEDED = {"torch_geometric": "torch-geometric", "sklearn": "scikit-learn", "rdkit": "rdkit"}
"""By module. gnnrun imports these only when a model, a graph or a reader uses them."""


def requirements_of(config: Config, own_code: Path, warn: Callable[[str], None]) -> list[str]:
    """Call it once the model has predicted in this process. `own_code` holds the user's modules, if there are any."""
    names = [*ALWAYS_NEEDED, *(name for module, name in SOMETIMES_NEEDED.items() if module in sys.modules)]
    lines = [_pinned(metadata.distribution(name)) for name in names]
    if foreign_targets(config):
        lines += _of_own_classes(config, own_code, warn)
    return list(dict.fromkeys(lines))


def _of_own_classes(config: Config, own_code: Path, warn: Callable[[str], None]) -> Iterator[str]:
    """A package that came from no index is left out, since its name there may be a stranger's."""
    carried = {path.stem for path in own_code.glob("*")}
    classes = _top_packages(foreign_targets(config))
    imported = _top_packages(name for file in own_code.rglob("*.py") for name in _imports_in(file))
    packages_of_module = metadata.packages_distributions()
    for module in sorted((classes | imported) - carried - sys.stdlib_module_names - {"gnnrun"}):
        packages = [metadata.distribution(name) for name in packages_of_module.get(module, [])]
        from_an_index = [package for package in packages if package.read_text("direct_url.json") is None]
        yield from map(_pinned, from_an_index)
        if not from_an_index and module in sys.modules and module not in ALWAYS_NEEDED:
            warn(
                f"The model imports {module}, which was not installed from a package index. It is not in "
                "requirements.txt, so install it yourself wherever the model is loaded."
            )


def _imports_in(file: Path) -> Iterator[str]:
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):  # The model works, so it does not import this module.
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module is not None and node.level == 0:
            yield node.module


def _top_packages(dotted_names: Iterable[str]) -> set[str]:
    return {name.partition(".")[0] for name in dotted_names}


def _pinned(package: metadata.Distribution) -> str:
    """Without a build's label, such as torch's `+cpu`, which PyPI does not know. Any build satisfies the rest."""
    name = package.name.lower().replace("_", "-")
    return f"{name}=={package.version.partition('+')[0]}"
