"""An attribute of a PyG graph is either kept in the record, or named in a note."""

import numpy as np
import pytest
import torch
from torch_geometric.data import Data, HeteroData

from gnnrun.datasets.own.pyg import record_from_pyg
from gnnrun.errors import InputError

NAN = np.nan


def path_of_three(**attributes):
    """The undirected path 0 - 1 - 2, with its edges out of order: 2→1, 0→1, 1→2, 1→0."""
    return Data(x=torch.ones(3, 2), edge_index=torch.tensor([[2, 0, 1, 1], [1, 1, 2, 0]]), **attributes)


def as_lists(attributes):
    return {name: values.tolist() for name, values in attributes.items()}


def note_about(record, name):
    (note,) = [note for note in record.notes if name in note.rpartition(": ")[2].rstrip(".").split(", ")]
    return note


def test_rows_of_nodes_and_of_edges_are_kept_and_leave_the_fingerprint_alone():
    network = record_from_pyg(
        [
            path_of_three(
                pe=torch.tensor([[1.0, 2], [3, 4], [5, 6]], requires_grad=True),
                year=[2001, 2002, 2003],
                edge_type=torch.tensor([7, 5, 7, 5]),
                time=np.array([20, 10, 20, 10]),
            )
        ]
    )
    assert as_lists(network.attributes) == {"pe": [[1, 2], [3, 4], [5, 6]], "year": [2001, 2002, 2003]}
    assert network.links.index.tolist() == [[0, 1], [1, 2]]
    assert as_lists(network.links.attributes) == {"edge_type": [5, 7], "time": [10, 20]}
    assert network.links.attributes["edge_type"].dtype == np.int64
    assert network.notes == ()
    assert network.fingerprint == record_from_pyg([path_of_three()]).fingerprint


def test_an_attribute_that_differs_between_the_directions_of_an_undirected_link_is_named():
    network = record_from_pyg([path_of_three(flow=torch.tensor([1.0, 2, -1, -2]), cost=torch.tensor([NAN, 2, NAN, 2]))])
    assert not network.links.directed
    assert list(network.links.attributes) == ["cost"]
    assert "two directions" in note_about(network, "flow")


def test_directed_links_keep_a_value_for_each_direction():
    data = Data(num_nodes=4, edge_index=torch.tensor([[1, 0, 1], [2, 1, 0]]), time=torch.tensor([12, 1, 10]))
    links = record_from_pyg([data]).links
    assert links.index.tolist() == [[0, 1, 1], [1, 0, 2]]
    assert as_lists(links.attributes) == {"time": [1, 10, 12]}


def test_an_attribute_that_differs_between_repeats_of_an_edge_is_named():
    edge_index = torch.tensor([[0, 0, 1], [1, 1, 2]])
    data = Data(num_nodes=4, edge_index=edge_index, time=torch.tensor([1, 2, 3]), kind=torch.tensor([4, 4, 5]))
    network = record_from_pyg([data])
    assert as_lists(network.links.attributes) == {"kind": [4, 5]}
    assert "repeats" in note_about(network, "time")


def test_with_as_many_edges_as_nodes_the_name_decides():
    cycle = torch.tensor([[2, 1, 0], [0, 2, 1]])
    data = Data(num_nodes=3, edge_index=cycle, time=torch.tensor([1, 2, 3]), edge_time=torch.tensor([1, 2, 3]))
    network = record_from_pyg([data])
    assert as_lists(network.attributes) == {"time": [1, 2, 3]}
    assert as_lists(network.links.attributes) == {"edge_time": [3, 2, 1]}


def test_what_has_no_row_of_numbers_for_each_node_or_edge_is_named():
    others = {
        "title": "a path",
        "names": ["a", "b", "c"],
        "temperature": torch.tensor(20.0),
        "summary": torch.ones(1, 5),
        "face": torch.tensor([[0], [1], [2]]),
        "adj": torch.eye(3).to_sparse(),
    }
    network = record_from_pyg([path_of_three(**others)])
    assert network.attributes == {}
    for name in others:
        assert "a row for each node or edge" in note_about(network, name)


def test_masks_that_make_no_split_are_kept_as_attributes():
    network = record_from_pyg([path_of_three(train_mask=torch.tensor([True, False, True]))])
    assert network.splits == ()
    assert as_lists(network.attributes) == {"train_mask": [True, False, True]}


def test_a_collection_keeps_the_attributes_of_nodes_and_edges_and_names_those_of_graphs():
    first = path_of_three(pe=torch.tensor([1, 2, 3]), edge_type=torch.tensor([7, 5, 7, 5]), smiles="CCC")
    second = Data(
        x=torch.ones(2, 2),
        edge_index=torch.tensor([[0, 1], [1, 0]]),
        pe=torch.tensor([4, 5]),
        edge_type=torch.tensor([9, 9]),
        smiles="CC",
    )
    collection = record_from_pyg([first, second])
    assert as_lists(collection.network.attributes) == {"pe": [1, 2, 3, 4, 5]}
    assert as_lists(collection.network.links.attributes) == {"edge_type": [5, 7, 9]}
    assert collection.notes == (note_about(collection, "smiles"),)
    assert collection.notes[0].endswith(": smiles.")


def test_a_collection_without_features_or_extras_has_no_note():
    graph = Data(num_nodes=2, edge_index=torch.tensor([[0, 1], [1, 0]]), y=torch.tensor([1]))
    assert record_from_pyg([graph, graph]).notes == ()


@pytest.fixture
def library():
    """Authors are the nodes 0 and 1, and papers 2, 3 and 4. `written_by` mirrors `writes`, in another order."""
    data = HeteroData()
    data["author"].num_nodes = 2
    data["paper"].x = torch.ones(3, 2)
    data["paper"].y = torch.tensor([0, 1, 0])
    data["author", "writes", "paper"].edge_index = torch.tensor([[1, 0], [0, 2]])
    data["paper", "written_by", "author"].edge_index = torch.tensor([[2, 0], [0, 1]])
    data["paper", "cites", "paper"].edge_index = torch.tensor([[1], [0]])
    return data


def test_a_typed_graph_is_numbered_type_after_type(library):
    network = record_from_pyg([library])
    assert network.ids.tolist() == ["author:0", "author:1", "paper:0", "paper:1", "paper:2"]
    assert network.labels.values.tolist() == [-1, -1, 0, 1, 0]
    assert network.links.index.tolist() == [[0, 1, 3], [4, 2, 2]]
    assert network.links.type.tolist() == [0, 0, 1]
    assert network.links.type_names == ("author writes paper", "paper cites paper")
    assert network.notes == ()


def test_a_typed_graph_joins_the_attributes_of_its_types(library):
    library["author"].time = torch.tensor([1, 2])
    library["paper"].time = torch.tensor([3, 4, 5])
    library["paper"].pages = torch.tensor([8, 9, 10])
    library["writes"].edge_weight = torch.tensor([0.5, 0.25])
    library["written_by"].edge_weight = torch.tensor([0.25, 0.5])
    library["cites"].edge_weight = torch.tensor([2.0])
    library["written_by"].rank = torch.tensor([1, 2])
    network = record_from_pyg([library])
    assert network.attributes["time"].tolist() == [1, 2, 3, 4, 5]
    assert network.attributes["time"].dtype == np.int64
    np.testing.assert_array_equal(network.attributes["pages"], [NAN, NAN, 8, 9, 10])
    assert network.links.attributes["edge_weight"].tolist() == [0.25, 0.5, 2]
    np.testing.assert_array_equal(network.links.attributes["rank"], [1, 2, NAN])
    assert network.notes == ("These attributes of the PyG data are NaN for the types that lack them: pages, rank.",)


def test_a_typed_graph_names_what_it_cannot_keep(library):
    library.publisher = "somebody"
    library["author"].pe = torch.ones(2, 4)
    library["paper"].pe = torch.ones(3, 8)
    library["paper"].nanoseconds = torch.tensor([2**60, 2**60 + 1, 2**60 + 2])
    library["writes"].share = torch.tensor([1.0, 2.0])
    library["written_by"].share = torch.tensor([1.0, 2.0])
    library["author", "likes", "paper"].edge_label = torch.tensor([1, 0])
    network = record_from_pyg([library])
    assert network.attributes == {}
    assert network.links.attributes == {}
    assert "a row for each" in note_about(network, "publisher")
    assert "a row for each" in note_about(network, "edge_label")
    assert "shape differs" in note_about(network, "pe")
    assert "too large" in note_about(network, "nanoseconds")
    assert "two directions" in note_about(network, "share")


def test_many_typed_graphs_or_none_at_all_are_refused(library):
    with pytest.raises(InputError, match="many typed graphs"):
        record_from_pyg([library, library])
    with pytest.raises(InputError, match="no graph"):
        record_from_pyg([])
