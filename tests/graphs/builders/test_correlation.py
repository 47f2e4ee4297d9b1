"""`graph=correlation`"""

import numpy as np
import pytest
from scipy import sparse

from gnnrun.graphs.builders.correlation import Correlation
from gnnrun.graphs.builders.nodes import RatedItems


def test_item_correlation_by_hand():
    ratings = np.array([[5, 4, 1], [3, 2, 5], [1, 0, 4], [4, 5, 0.0]])
    links = Correlation(k=2, shrinkage=0).links(
        RatedItems(ratings=sparse.csr_array(ratings), is_rated=sparse.csr_array(1.0 * (ratings > 0)))
    )
    covariance = np.cov([5, 3, 4], [4, 2, 5], bias=True)[0, 1]
    assert links.index.T.tolist() == [[0, 1]]
    assert links.weight[0] == pytest.approx(covariance / np.std([5, 3, 1, 4]) / np.std([4, 2, 5]))
