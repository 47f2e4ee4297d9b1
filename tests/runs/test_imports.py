"""Libraries that take seconds to import wait until a run needs them."""

import subprocess
import sys

SCRIPT = """
import sys

import gnnrun

gnnrun.run("dataset=sbm", "dataset.size=100", "epochs=1", "task=node,link", quiet=True)
print(sorted({"torch_geometric", "torch._dynamo"} & set(sys.modules)))
"""


def test_a_plain_run_imports_neither_pyg_nor_the_compiler():
    assert subprocess.check_output([sys.executable, "-c", SCRIPT], text=True).strip() == "[]"
