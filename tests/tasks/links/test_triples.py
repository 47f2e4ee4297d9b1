"""`task=link` with edge types."""

from pathlib import Path

import pandas as pd
import sample_files
from helpers import write


def test_triples_are_ranked_with_known_answers_filtered_out(gnnrun):
    done = gnnrun(f"{sample_files.triples()} layers=1 lr=0.03 hidden=8 epochs=150")
    assert (
        done.metrics["test/mrr"] > 0.5 > done.metrics["baseline/mrr"]
    )  # Unfiltered, eight true tails would cap it at 0.34.
    asked = "".join(f"e{a},same,e{a + 3}\ne{a},same,e{a + 1}\n" for a in range(20))
    Path("asked.csv").write_text("head,relation,tail\n" + asked)
    gnnrun(f"predict {done.run} --pairs asked.csv --out scored.csv")
    true, false = pd.read_csv("scored.csv")["score"].to_numpy().reshape(-1, 2).mean(0)
    assert true > false + 0.3


def test_a_company_does_not_work_at_a_person(gnnrun):
    rows = [(f"p{i}", "works_at", f"c{i % 10}") for i in range(100)]
    rows += [(f"p{i}", "reports_to", f"p{i % 10}") for i in range(10, 100)]
    pd.DataFrame(rows, columns=["head", "relation", "tail"]).to_csv("kg.csv", index=False)
    run = gnnrun("dataset=triples dataset.path=kg.csv layers=1 epochs=100").run
    write("turned.csv", head=[row[2] for row in rows], relation=[row[1] for row in rows], tail=[row[0] for row in rows])
    for name in ("kg", "turned"):
        gnnrun(f"predict {run} --pairs {name}.csv --out {name}-scores.csv")
    true, turned = (pd.read_csv(f"{name}-scores.csv") for name in ("kg", "turned"))
    assert turned["prediction"].mean() < 0.02
    assert (true["score"] > turned["score"]).mean() > 0.9
