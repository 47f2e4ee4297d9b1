"""What a run leaves in its folder: how it was set up, its model, and what that makes of the run's own data."""

from pathlib import Path

import numpy as np
import torch

from gnnrun.data.records import WITHOUT_REPEATS
from gnnrun.graphs.batching.samples import Drawing
from gnnrun.reports.intervals import describe_split
from gnnrun.runs.experiment import Experiment
from gnnrun.runs.preprocessing import SAVED_MODEL, ModelFiles, Preprocessing
from gnnrun.runs.references import boosting_references
from gnnrun.store.built_graph import BuiltGraph
from gnnrun.store.config import Config
from gnnrun.store.files import write_csv
from gnnrun.store.folders import RunFolder
from gnnrun.store.predictions import save_embeddings, save_predictions
from gnnrun.store.result import Result, Score
from gnnrun.system.phases import phase
from gnnrun.tasks.objectives.deciding import Deciding
from gnnrun.tasks.predictors.state import PredictorState
from gnnrun.tasks.task import Task
from gnnrun.training.devices import describe_device


def record_setup(experiment: Experiment, result: Result) -> None:
    """Fills in the entries of result.json that are known before training."""
    task = experiment.task
    result.device = describe_device(task.inputs.device)
    result.data_files = experiment.data_files
    result.score = _score_of(task)
    result.notes = experiment.notes
    result.warnings = experiment.warnings
    result.plots = list(task.scoring.plots)
    if task.split is not None:
        result.split = describe_split(task.parts.train, task.parts.val, task.parts.test)


@torch.no_grad()
def save_model(experiment: Experiment, run: RunFolder, files: ModelFiles = SAVED_MODEL) -> None:
    """weights.pt and preprocessing.pt, from which the model comes back without its data."""
    run.save(files.weights, {name: weights.cpu() for name, weights in experiment.modules.state_dict().items()})
    fitted = PredictorState.of(experiment.task.predictor, experiment.task.shape)
    Preprocessing(fitted, experiment.record.inferred_options, experiment.seen()).save(run, files)


@torch.no_grad()
@phase("writing the predictions")
def save_outputs(experiment: Experiment, run: RunFolder) -> None:
    """The encoder's own tables, the graph if it was built from sensor data, the predictions and the embeddings."""
    for name, table in experiment.encoder.tables(experiment.task.graph).items():
        write_csv(run.path / f"{name}.csv", table)
    drawing = experiment.drawing()
    if drawing is not None:
        _built_graph(drawing).save(run.path)
    predictions = experiment.task.predict(experiment.encoder)
    save_predictions(run, predictions.table)
    save_embeddings(run, predictions.ids, predictions.embeddings.float().cpu().numpy())


def save_drawing(drawing: Drawing, config: Config, folder: Path) -> None:
    """Writes the graph's files and graph.png, for a drawing that a task has made outside any run."""
    from gnnrun.reports.plots.run import draw_built_graph  # matplotlib is slow to import.

    _built_graph(drawing).save(folder)
    draw_built_graph(folder, config)


def _built_graph(drawing: Drawing) -> BuiltGraph:
    graph = drawing.graph
    assert graph is not None
    edge_index = graph.edge_index.cpu().numpy()
    edge_weight = (
        np.ones(edge_index.shape[1]) if graph.edge_weight is None else graph.edge_weight.detach().cpu().numpy()
    )
    return BuiltGraph(edge_index, edge_weight, drawing.names, drawing.positions)


def _score_of(task: Task) -> Score:
    scoring = task.scoring
    references = [*scoring.references, *boosting_references(task)]
    if task.split is not None and task.split.parts_repeats:
        references.insert(0, WITHOUT_REPEATS)
    objective = task.predictor.objective
    return Score(
        name=scoring.score,
        lower_is_better=scoring.lower_is_better,
        shown=list(scoring.shown),
        references=references,
        history=scoring.history,
        positive=objective.positive_name if isinstance(objective, Deciding) else None,
    )
