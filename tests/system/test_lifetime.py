"""The quick start and end of gnnrun's own process lose nothing, and leave a caller's process alone."""

import gc
import subprocess
import sys

from gnnrun.system.lifetime import end_imports


def ending(*lines):
    body = "\n    ".join(lines)
    imports = "import atexit, threading\nfrom gnnrun.system.lifetime import exit_with"
    script = f"{imports}\ndef work():\n    {body}\nexit_with(work)"
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)


def test_output_threads_and_exit_handlers_all_finish():
    done = ending(
        "print('work', end=' ')",
        "threading.Timer(0.05, print, ['thread'], {'end': ' '}).start()",
        "atexit.register(print, 'handler', end='')",
        "return 3",
    )
    assert (done.returncode, done.stdout) == (3, "work thread handler")


def test_an_error_still_ends_in_its_traceback():
    done = ending("raise KeyError('oops')")
    assert done.returncode == 1
    assert "KeyError: 'oops'" in done.stderr


def test_the_collector_of_a_caller_is_left_alone():
    before = gc.get_threshold(), gc.get_freeze_count()
    end_imports()
    assert (gc.get_threshold(), gc.get_freeze_count()) == before


def test_a_file_that_a_users_class_leaves_open_is_written(tmp_path):
    (tmp_path / "mine" / "model").mkdir(parents=True)
    (tmp_path / "mine" / "model" / "noting.yaml").write_text("_target_: noting.Noting")
    (tmp_path / "mine" / "noting.py").write_text(
        "from gnnrun.models.encoders.convolution.gcn import GCN\n"
        "import sys\n"
        "sys.notes = open('notes.txt', 'w')\n"  # As a library of theirs would hold its log.
        "sys.notes.write('kept')\n"
        "class Noting(GCN): pass\n"
    )
    command = "-m gnnrun check --config-dir mine dataset=sbm dataset.size=100 model=noting"
    subprocess.run([sys.executable, *command.split()], cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "notes.txt").read_text() == "kept"
