"""What the reader tells of its work, in the log and in reports."""

from dataclasses import dataclass, field

from ..progress import SILENT, Progress


@dataclass
class Notes:
    name: str  # of the table
    progress: Progress = SILENT
    lines: dict[str, bool] = field(default_factory=dict)  # each line, and whether it is a warning

    def add(self, text: str, warning: bool = False) -> None:
        if text not in self.lines:
            self.lines[text] = warning
            (self.progress.warn if warning else self.progress.info)(f"{self.name}: {text}")

    def warn(self, text: str) -> None:
        self.add(text, warning=True)
