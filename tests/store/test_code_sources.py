"""Which of a user's modules are read for a run's copy."""

from pathlib import Path

from gnnrun.store.user_code.sources import is_users_file, read_sources


def modules_read_for(module, files):
    folder = Path("mine").resolve()
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return set(read_sources(module, [folder]))


def test_imports_are_followed_into_functions_and_whole_packages():
    files = {
        "model.py": "def build():\n    from parts.first import width\n",
        "parts/__init__.py": "",
        "parts/first.py": "from . import second\nfrom ... import beyond_the_top\nimport helper\n",
        "parts/second.py": "",
        "parts/never_named.py": "this is no Python",
        "helper.py": "import model\n",
        "unrelated.py": "",
    }
    expected = {"model", "parts", "parts.first", "parts.second", "parts.never_named", "helper"}
    assert modules_read_for("model", files) == expected


def test_a_module_that_imports_by_name_brings_its_neighbours_and_the_packages_that_it_names():
    files = {
        "model.py": 'import importlib\nimportlib.import_module(f"plugins.{name}")\n',
        "neighbour.py": "",
        "plugins/one.py": "",
        "other/__init__.py": "",
    }
    assert modules_read_for("model", files) == {"model", "neighbour", "plugins.one"}


def test_an_installed_module_wins_over_the_users():
    files = {"model.py": "import json, numpy\n", "json.py": "", "numpy.py": ""}
    assert modules_read_for("model", files) == {"model"}


def test_an_environment_inside_a_config_folder_is_not_the_users():
    folder = Path("mine").resolve()
    assert is_users_file(folder / "parts/model.py", [folder])
    assert not is_users_file(folder / ".venv/lib/site-packages/large.py", [folder])
    assert not is_users_file(folder / "fast.so", [folder])
    assert not is_users_file(folder.parent / "outside.py", [folder])
