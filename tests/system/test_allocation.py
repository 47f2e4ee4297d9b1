import os
import subprocess
import sys

import pytest

HUGE_PAGES = "THP_MEM_ALLOC_ENABLE"
AS_A_COMMAND = "from gnnrun.cli.startup import take_over_process; take_over_process()"
INSIDE_A_PROGRAM = "from gnnrun.cli.main import main; main(['--version'])"


@pytest.mark.parametrize(
    ("start", "users_value", "expected"),
    [(AS_A_COMMAND, None, "1"), (AS_A_COMMAND, "0", "0"), (INSIDE_A_PROGRAM, None, "None")],
)
def test_huge_pages_are_asked_for_only_in_our_own_process_and_never_against_the_user(start, users_value, expected):
    environment = {name: value for name, value in os.environ.items() if name != HUGE_PAGES}
    if users_value is not None:
        environment[HUGE_PAGES] = users_value
    script = f"import os; {start}; print(os.environ.get({HUGE_PAGES!r}))"
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert printed.split()[-1] == expected
