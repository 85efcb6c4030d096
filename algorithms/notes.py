"""Telling a note once, however many files or scenes share it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TypeVar

from .i18n import listing, tr

Note = TypeVar("Note")


def names_by_note(inputs: Iterable[tuple[str, Iterable[Note]]]) -> dict[Note, list[str]]:
    """From each input's name and notes, the names of the inputs that have each note."""
    names = defaultdict(list)
    for name, notes in inputs:
        for note in notes:
            names[note].append(name)
    return names


def after_names(names: Iterable[str], text: str) -> str:
    return tr("{group}: {text}", group=listing(names, 3), text=text)
