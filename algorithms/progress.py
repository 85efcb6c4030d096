"""How a job tells of its progress and learns that it was cancelled."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from .errors import CancelledError


def _ignore(_: object) -> None:
    pass


@dataclass(frozen=True)
class Progress:
    """Pass any of the four callbacks. They may be called from several threads."""

    on_fraction: Callable[[float], None] = _ignore
    info: Callable[[str], None] = _ignore
    warn: Callable[[str], None] = _ignore
    is_cancelled: Callable[[], bool] = bool

    def check(self) -> None:
        """Stop here if the job was cancelled."""
        if self.is_cancelled():
            raise CancelledError

    def step(self, fraction: float, message: str = "") -> None:
        """Tell how much is done, from 0 to 1, and stop here if the job was cancelled."""
        self.check()
        self.on_fraction(fraction)
        if message:
            self.info(message)

    def part(self, start: float, end: float) -> "Progress":
        """The progress of a stage that takes this span of the whole."""
        return replace(self, on_fraction=lambda f: self.on_fraction(start + f * (end - start)))

    def without_fractions(self) -> "Progress":
        """The progress of a stage that can be cancelled but should not move the bar."""
        return replace(self, on_fraction=_ignore)


SILENT = Progress()
