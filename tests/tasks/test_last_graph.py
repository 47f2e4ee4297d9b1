"""A sweep builds a graph once, and never gives a run the graph of another."""

import pytest
import sample_files

from gnnrun.cli.config.configs import Configs
from gnnrun.cli.config.planning import plan_jobs
from gnnrun.runs.assembly import Assembler


@pytest.mark.parametrize(
    ("options", "is_shared"),
    [
        ("layers=2,3", True),
        ("model=gcn,sage graph=knn", True),
        ("graph=knn graph.k=3,4", False),
        ("transform=none,random_walk", False),
        ("seed=0,1", False),  # The split differs, and with it the scaling.
    ],
)
def test_a_graph_serves_again_only_where_it_would_be_the_same(gnnrun, options, is_shared):
    assembler = Assembler()
    jobs = plan_jobs(f"{sample_files.network()} {options}".split(), Configs([]))
    first, second = (assembler.assemble(job.config).task.graph for job in jobs)
    assert (first is second) == is_shared


@pytest.mark.usefixtures("without_plots")
def test_a_run_scores_the_same_after_others_as_alone(gnnrun):
    line = f"{sample_files.network()} epochs=5 drop_edge=0.2 jobs=1"
    in_a_sweep = gnnrun(f"{line} model=gat,sage,gcn").runs[-1]
    alone = gnnrun(f"{line} model=gcn").run
    assert (in_a_sweep / "predictions.csv").read_text() == (alone / "predictions.csv").read_text()
