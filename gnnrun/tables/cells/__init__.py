"""Reading a column of a table as numbers, dates, categories, tags, words or ids. An ambiguous cell is refused."""

from gnnrun.tables.cells.bags import Bag
from gnnrun.tables.cells.categorical import Categories, categories, category_key, natural, required_categories
from gnnrun.tables.cells.dates import day_order, looks_like_dates, seconds
from gnnrun.tables.cells.formats import formats_of
from gnnrun.tables.cells.identifiers import ids, is_among, positions_of
from gnnrun.tables.cells.numeric import Numbers, blank, is_mostly_words, numbers, plain_numbers, try_numbers
from gnnrun.tables.cells.ordering import order_by_content
from gnnrun.tables.cells.prose import looks_like_text, words, words_in
from gnnrun.tables.cells.tag_lists import NO_SEPARATOR, could_be_lists_of_ids, likeliest_separator, tag_separator, tags

__all__ = [
    "NO_SEPARATOR",
    "Bag",
    "Categories",
    "Numbers",
    "blank",
    "categories",
    "category_key",
    "could_be_lists_of_ids",
    "day_order",
    "formats_of",
    "ids",
    "is_among",
    "is_mostly_words",
    "likeliest_separator",
    "looks_like_dates",
    "looks_like_text",
    "natural",
    "numbers",
    "order_by_content",
    "plain_numbers",
    "positions_of",
    "required_categories",
    "seconds",
    "tag_separator",
    "tags",
    "try_numbers",
    "words",
    "words_in",
]
