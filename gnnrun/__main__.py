"""`python -m gnnrun`"""

import os
import sys

# `python -m` puts the working directory first on the path, where a stranger's `yaml.py` would be run as ours.
if not sys.flags.safe_path and sys.path[0] == os.getcwd():  # noqa: PTH109
    del sys.path[0]

from gnnrun.cli.main import run_command

run_command()
