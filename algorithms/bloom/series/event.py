"""The event that a model forecasts, and the names of periods and risks. The dialogs import this."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...colours import BLUE, ORANGE, RED, SKY
from ...i18n import mark, tr


@dataclass(frozen=True)
class PeriodStyle:
    name: str
    days: int  # at most
    next: str
    ahead: str


PERIODS = {
    "D": PeriodStyle(mark("Day"), 1, mark("next day"), mark("{lead} days ahead")),
    "W": PeriodStyle(mark("Week"), 7, mark("next week"), mark("{lead} weeks ahead")),
    "M": PeriodStyle(mark("Month"), 31, mark("next month"), mark("{lead} months ahead")),
}

MAX_LEAD = 366
MAX_THRESHOLDS = 6
# How a period's samples of the target are summed up, by pandas's name for it.
STATISTICS = {"mean": mark("Mean"), "max": mark("Maximum")}

# By the value of the `risk` field. The last two are warnings.
RISKS = (
    (mark("Low risk"), BLUE),
    (mark("Watch"), SKY),
    (mark("Warning"), ORANGE),
    (mark("Strong warning"), RED),
)


@dataclass(frozen=True)
class Event:
    """A station's `target` reaches `threshold`, `lead` periods after its records."""

    target: str  # its name in reports
    threshold: float  # in the unit that the table reader gives the target
    period: str  # a key of PERIODS
    lead: int
    unit: str = ""  # the target column's own, in which results are given
    factor: float = 1  # from that unit to the reader's
    statistic: str = "mean"
    other_thresholds: Sequence[float] = ()
    surface_only: bool = True  # where samples state a depth or a layer

    @property
    def thresholds(self) -> list[float]:
        return [self.threshold, *self.other_thresholds]

    @property
    def lag(self) -> int:
        """How old the newest target is that may be read: at lead 0 the present is the outcome."""
        return 0 if self.lead else 1

    @property
    def suffixes(self) -> list[str]:
        return ["", *(f"_{k + 2}" for k in range(len(self.other_thresholds)))]

    def fields(self, name: str) -> list[str]:
        """A field for each threshold, such as prob, prob_2 and prob_3."""
        return [name + suffix for suffix in self.suffixes]

    def stated(self, threshold: float) -> str:
        return f"{threshold / self.factor:,.10g} {self.unit}".strip()

    @property
    def bloom(self) -> str:
        facts = {"target": self.target, "threshold": self.stated(self.threshold)}
        if self.statistic == "max":
            return tr("{target} ≥ {threshold} in any sample", **facts)
        return "{target} ≥ {threshold}".format(**facts)

    @property
    def horizon(self) -> str:
        if self.lead == 0:
            return tr("same period")
        period = PERIODS[self.period]
        return tr(period.next) if self.lead == 1 else tr(period.ahead, lead=self.lead)
