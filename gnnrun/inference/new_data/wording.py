"""Messages name options as the command line spells them. For Python, they become keyword arguments."""

import re
from collections.abc import Collection

QUOTED = r"(?<!\w)'[^']*'(?!\w)"
"""A value from the user's data, which stays as it is."""
VALUE = r"\[[^\]]*\]|(?<=\.id=).+?(?=\.$)|[^\s,;)]*[^\s,;).:]"
KEY = r"dataset\.(?P<key>\w+)|(?P<device>device)(?==)|task\.(?P<threshold>threshold)"
OPTION = rf"(?<![\w/])(?:{KEY})(?:=(?P<value>{VALUE}))?"
FLAG = r"(?<![\w-])--(?P<flag>trust|pairs|top)\b"
PATTERN = re.compile(f"{QUOTED}|{OPTION}|{FLAG}")
CONSTANTS = {"true": "True", "false": "False", "null": "None", "FILE": "...", "COLUMN": "..."}
NUMBER = re.compile(r"-?\d+(\.\d+)?")


def for_python(message: str, option_names: Collection[str] | None = None) -> str:
    """`add dataset.day_first=true` becomes `add day_first=True`.

    `option_names` tell the options from other words that look like them, such as a file called dataset.csv.
    """

    def reworded(match: re.Match[str]) -> str:
        if match["flag"]:
            return "trust=True" if match["flag"] == "trust" else f"{match['flag']}="
        if match[0] == "dataset.KEY=FILE":
            return "the keywords in the model's `inputs`"
        key = match["key"] or match["device"] or match["threshold"]
        if key is None or (match["key"] and option_names is not None and key not in option_names):
            return match[0]
        return f"{key}=" if match["value"] is None else f"{key}={_literal(match['value'])}"

    return PATTERN.sub(reworded, message)


def _literal(value: str) -> str:
    if value.startswith("["):
        items = [_literal(item.strip()) for item in value[1:-1].split(",") if item]
        return f"[{', '.join(items)}]"
    if NUMBER.fullmatch(value):
        return value
    return CONSTANTS.get(value, repr(value))
