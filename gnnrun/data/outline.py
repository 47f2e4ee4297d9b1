"""Which tables a record was made of and how they are linked, for `gnnrun check` to list and draw."""

from typing import NamedTuple


class TableOutline(NamedTuple):
    name: str
    num_rows: int
    time: str
    """Where its rows' times come from, in words. It is empty if they have none."""


class LinkOutline(NamedTuple):
    table: str
    column: str
    target: str
    num_found: int
    num_lost: int
    """How many name a row that is not there."""


class Outline(NamedTuple):
    tables: list[TableOutline]
    links: list[LinkOutline]

    def facts(self) -> dict[str, str]:
        facts = {}
        for table in self.tables:
            facts[table.name] = f"{table.num_rows:,} rows" + (f"; time: {table.time}" if table.time else "")
            for link in self.links:
                if link.table == table.name:
                    found = f"{link.num_found:,} links to {link.target}"
                    facts[f"{table.name}.{link.column}"] = f"{found}; {link.num_lost:,} lead nowhere"
        return facts
