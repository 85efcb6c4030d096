"""What one run assumed, converted and dropped in a table, for its log and its report."""

from collections import defaultdict
from dataclasses import dataclass, field

from ..i18n import listing, tr
from ..progress import SILENT, Progress


@dataclass
class Notes:
    name: str  # of the table
    progress: Progress = SILENT
    lines: dict[str, bool] = field(default_factory=dict)  # each line, and whether it is a warning
    logged: dict[str, bool] = field(default_factory=dict)  # the same for what the log was sent

    def add(self, text: str, warning: bool = False) -> None:
        if text not in self.lines:
            self.lines[text] = warning
            self.log(_named(self.name, text), warning)

    def warn(self, text: str) -> None:
        self.add(text, warning=True)

    def log(self, message: str, warning: bool = False) -> None:
        """For the log alone."""
        self.logged[message] = warning
        (self.progress.warn if warning else self.progress.info)(message)

    def of_part(self, label: str) -> "Notes":
        """Empty notes for one sheet or block of the table's file."""
        return Notes(f"{self.name} [{label}]", self.progress)

    def include(self, *others: "Notes") -> None:
        """Take over the notes of tables that were joined to this one. A shared note stands once."""
        names = defaultdict(list)
        for other in others:
            self.logged |= other.logged
            for note in other.lines.items():
                names[note].append(other.name)
        for (text, warning), tables in names.items():
            self.lines[_named(listing(tables, 3), text)] = warning

    def copy(self, progress: Progress = SILENT) -> "Notes":
        """The same notes for another run, whose log receives them too."""
        notes = Notes(self.name, progress, dict(self.lines))
        for message, warning in self.logged.items():
            notes.log(message, warning)
        return notes


def _named(name: str, text: str) -> str:
    return tr("{group}: {text}", group=name, text=text)
