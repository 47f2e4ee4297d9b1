"""PyG's layers take all threads on a smaller graph than gnnrun's own do."""

from helpers import assemble

from gnnrun.training import threads


def test_on_a_middle_sized_graph_only_pygs_layers_take_all_threads(monkeypatch):
    monkeypatch.setattr(threads, "ALL_THREADS", 4)
    monkeypatch.setattr(threads, "usable_cores", lambda: 4)

    def chosen(model):
        experiment = assemble(f"dataset=sbm dataset.size=3000 hidden=64 model={model}")
        return threads.threads_for(experiment.encoder, experiment.task.graph, 64, None)

    assert (chosen("sage"), chosen("pyg")) == (1, 4)
