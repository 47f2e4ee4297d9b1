"""What a run saves of its predictor comes back as it was, without a pickle."""

import torch
from helpers import assemble, same
from task_examples import every_example

from gnnrun.tasks.predictors.state import PredictorState


@every_example
def test_a_state_survives_saving_and_makes_the_same_predictor(example):
    task = assemble(example()).task
    state = PredictorState.of(task.predictor, task.shape)
    torch.save(state.state_dict(), "state.pt")
    loaded = PredictorState.from_state_dict(torch.load("state.pt", weights_only=True))
    assert same(loaded, state)

    predictor = loaded.restore(task.predictor_class, task.inputs.builder, task.inputs.device)
    assert type(predictor.preprocessor) is type(task.predictor.preprocessor)
    assert type(predictor.objective) is type(task.predictor.objective)
    assert predictor.options() == task.predictor.options()
