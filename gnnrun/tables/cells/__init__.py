"""Reading a column of a table as numbers, dates, categories or ids. What is ambiguous is refused, never guessed."""

from gnnrun.tables.cells.categorical import Categories, categories, category_key, natural, required_categories
from gnnrun.tables.cells.dates import looks_like_dates, seconds
from gnnrun.tables.cells.identifiers import ids, is_among, positions_of
from gnnrun.tables.cells.numeric import Numbers, blank, numbers, plain_numbers, try_numbers
from gnnrun.tables.cells.ordering import order_by_content

__all__ = [
    "Categories",
    "Numbers",
    "blank",
    "categories",
    "category_key",
    "ids",
    "is_among",
    "looks_like_dates",
    "natural",
    "numbers",
    "order_by_content",
    "plain_numbers",
    "positions_of",
    "required_categories",
    "seconds",
    "try_numbers",
]
