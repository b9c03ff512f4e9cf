"""The labels of rows and bins."""

from collections import Counter
from typing import Any, NoReturn


def refuse_repeat(keys: list[Any], name: str, what: str) -> NoReturn:
    repeated, _ = Counter(keys).most_common(1)[0]
    raise ValueError(f"{name} has the {what} label {repeated!r} more than once")


def positions_of(wanted: Any, present: Any, names: tuple[str, str]) -> Any:
    """Where each label of one pandas index stands in another that has the same labels."""
    for labels, name in zip((wanted, present), names, strict=True):
        if not labels.is_unique:
            refuse_repeat(labels.tolist(), name, "row")
    positions = present.get_indexer(wanted)
    if (positions < 0).any():
        label, (has, lacks) = wanted[positions < 0].tolist()[0], names
    elif len(present) > len(wanted):
        label, (lacks, has) = present.delete(positions).tolist()[0], names
    else:
        return positions
    raise ValueError(
        f"rows are matched by label, and {has} has a row {label!r} that {lacks} lacks. "
        "Pass .to_numpy() to match by position"
    )
