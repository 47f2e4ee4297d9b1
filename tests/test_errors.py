"""The wording that messages share."""

from gnnrun.errors import InputError, counted, listing, suggest


def test_a_problem_is_told_once():
    assert str(InputError("First.", "Second.", "First.")) == "First.\nSecond."


def test_a_long_list_is_cut_short():
    assert listing("abc", most=3) == "a, b, c"
    assert listing(range(1500), most=2) == "0, 1 and 1,498 more"


def test_nouns_are_counted():
    assert [counted(number, "class") for number in (0, 1, 1200)] == ["0 classes", "1 class", "1,200 classes"]
    assert counted(2, "node") == "2 nodes"


def test_the_nearest_choice_is_suggested_or_else_all():
    assert suggest("topic", ["Topics", "age"]) == "Did you mean Topics?"
    assert suggest("gnc", ["gin", "gcn", "gnca"]) == "Did you mean gcn?"
    assert suggest("zzz", ["gcn", "gat"]) == "Choose from: gcn, gat."
    assert suggest("zzz", []) == "There are none."
