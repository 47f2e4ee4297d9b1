"""`task=contrast`: learning by telling matching pairs from others."""

from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.models.encoder import Encoder
from gnnrun.options import Count, Positive, Rate
from gnnrun.tasks.inputs import Inputs
from gnnrun.tasks.objectives.objective import Metric, PositiveClass
from gnnrun.tasks.predictors.unlabelled.predictor import ContrastPredictor
from gnnrun.tasks.unlabelled.base import UnlabelledTask
from gnnrun.tasks.unlabelled.contrastive import Form, Views, make_contrast
from gnnrun.tasks.unlabelled.preparation import FlatPooling, HoldOut, prepare_unlabelled


class ContrastTask(UnlabelledTask):
    predictor_class = ContrastPredictor

    def __init__(
        self,
        inputs: Inputs,
        *,
        form: Form = "views",
        edge_rate: Rate = 0.3,
        feature_rate: Rate = 0.3,
        temperature: Positive = 0.5,
        negatives: Count = 511,
        same_view: bool | None = None,
        pooling: FlatPooling | None = None,
        batch_size: Count = 128,
        hold_out: HoldOut = "none",
        positive: PositiveClass = None,
        metric: Metric = "auto",
    ) -> None:
        prepared = prepare_unlabelled(inputs, batch_size, hold_out, positive, metric)
        predictor = self.predictor_class(form=form, **prepared.predictor_fields(inputs, pooling, batch_size))
        super().__init__(inputs, prepared, predictor, reads_edges=False, metric=metric)
        views = Views(
            edge_rate=edge_rate,
            feature_rate=feature_rate,
            temperature=temperature,
            negatives=negatives,
            same_view=same_view,
        )
        self.contrast = make_contrast(form, inputs.width, views)

    def loss_on(self, encoder: Encoder, graph: Graph) -> Tensor:
        return self.contrast(encoder, self.head, graph, self.draw)

    def unused_options(self) -> dict[str, str]:
        return super().unused_options() | self.contrast.unused_options()
