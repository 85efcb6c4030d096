"""What one run assumed, converted and dropped in a table, for its log and its report."""

from dataclasses import dataclass, field

from ..notes import after_names, names_by_note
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
            self.log(after_names([self.name], text), warning)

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
        for other in others:
            self.logged |= other.logged
        names = names_by_note((other.name, other.lines.items()) for other in others)
        for (text, warning), tables in names.items():
            self.lines[after_names(tables, text)] = warning

    def copy(self, progress: Progress = SILENT) -> "Notes":
        """The same notes for another run, whose log receives them too."""
        notes = Notes(self.name, progress, dict(self.lines))
        for message, warning in self.logged.items():
            notes.log(message, warning)
        return notes
