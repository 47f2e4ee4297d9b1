"""A table for a LaTeX document. It needs no package, and uses booktabs and graphicx if the document loads them."""

import re

from gnnrun.reports.tables.table import Cell, Table, one_line

SPECIAL = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\texttt{\char18}",
    # After the end of a row, these would be read as its options.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    # The signs of gnnrun's own text.
    "±": r"$\pm$",
    "≈": r"$\approx$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "§": r"\S{}",
    "–": r"\textendash{}",
}
KNOWN_TO_PDFLATEX = re.compile(r"[ -~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ]")
LIGATURE = re.compile(r"([-',])(?=\1)")
"""Two of these would be joined into a dash or a quotation mark."""
MINUS = re.compile(r"(?<![\w-])-(?=\d)")

TEMPLATE = r"""\begin{table}
\centering\small
%% Stand-ins, for a document without booktabs or graphicx.
\providecommand{\toprule}{\hline}\providecommand{\midrule}{\hline}\providecommand{\bottomrule}{\hline}
\providecommand{\resizebox}[3]{#3}
%(unicode)s\caption{%(caption)s}
\smallskip
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%%
\begin{tabular}{%(columns)s}
\toprule
%(body)s
\bottomrule
\end{tabular}}
\par\smallskip\raggedright\footnotesize
%(notes)s
\end{table}
"""
UNICODE_COMMAND = r"""% pdfLaTeX shows the code points of these characters. XeLaTeX and LuaLaTeX use your fonts.
\providecommand{\unicodeor}[2]{\ifdefined\Umathcode#1\else{[#2]}\fi}
"""


def to_latex(table: Table) -> str:
    """The first line of the legend is the caption, and the others are notes under the table."""
    sections = [
        [_line([escape(heading) for heading in table.headings])],
        [_row(cells, table.num_labels) for cells in table.rows],
        [_row(cells, table.num_labels) for cells in table.footer],
    ]
    body = "\n\\midrule\n".join("\n".join(lines) for lines in sections if lines)
    legend = [escape(text) for text in table.legend]
    return TEMPLATE % {
        "unicode": UNICODE_COMMAND if r"\unicodeor{" in body + "".join(legend) else "",
        "caption": legend[0],
        "notes": "\n".join(legend[1:]),
        "columns": "l" * len(table.headings),
        "body": body,
    }


def escape(text: str) -> str:
    escaped = "".join(_character(character) for character in one_line(text))
    return LIGATURE.sub(r"\1{}", escaped)


def _character(character: str) -> str:
    if character in SPECIAL:
        return SPECIAL[character]
    if KNOWN_TO_PDFLATEX.match(character):
        return character
    return rf"\protect\unicodeor{{{character}}}{{U+{ord(character):04X}}}"


def _row(cells: list[Cell], num_labels: int) -> str:
    labels = [escape(cell.text) for cell in cells[:num_labels]]
    return _line(labels + [_figure(cell) for cell in cells[num_labels:]])


def _figure(cell: Cell) -> str:
    text = MINUS.sub("$-$", escape(cell.text))
    if cell.is_best:
        text = rf"\textbf{{{text}}}"
    if cell.marks:
        text += rf"\textsuperscript{{{escape(cell.marks)}}}"
    return text


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"
