"""Table 1 of GB 3838-2002, Environmental quality standards for surface water."""

from dataclasses import dataclass

from ..i18n import mark, tr

Limits = tuple[float, float, float, float, float]


@dataclass(frozen=True)
class Indicator:
    """Limits are inclusive, for classes I to V, in mg/L (faecal coliforms: per litre)."""

    label: str
    limits: Limits
    decimals: int  # of a mean, by 环办监测函〔2020〕82号
    lake_limits: Limits | None = None
    counts: bool = True  # towards the class, by 环办〔2011〕22号
    toxic: bool = False  # cyanide and heavy metals are named first among pollutants

    @property
    def name(self) -> str:
        return tr(self.label)

    def limits_for(self, lake: bool) -> Limits:
        return self.lake_limits if lake and self.lake_limits else self.limits


PH_RANGE = (6.0, 9.0)
# Oxygen's limits are minima. pH has one range for every class, whose upper end stands here.
INDICATORS = {
    "ph": Indicator(mark("pH"), (9, 9, 9, 9, 9), 0),
    "do": Indicator(mark("DO"), (7.5, 6, 5, 3, 2), 1),
    "codmn": Indicator(mark("CODMn"), (2, 4, 6, 10, 15), 1),
    "cod": Indicator(mark("COD"), (15, 15, 20, 30, 40), 1),
    "bod5": Indicator(mark("BOD5"), (3, 3, 4, 6, 10), 1),
    "nh3n": Indicator(mark("NH3-N"), (0.15, 0.5, 1, 1.5, 2), 2),
    "tp": Indicator(mark("TP"), (0.02, 0.1, 0.2, 0.3, 0.4), 3, (0.01, 0.025, 0.05, 0.1, 0.2)),
    "tn": Indicator(mark("TN"), (0.2, 0.5, 1, 1.5, 2), 2, counts=False),
    "cu": Indicator(mark("copper"), (0.01, 1, 1, 1, 1), 3, toxic=True),
    "zn": Indicator(mark("zinc"), (0.05, 1, 1, 2, 2), 3, toxic=True),
    "f": Indicator(mark("fluoride"), (1, 1, 1, 1.5, 1.5), 3),
    "se": Indicator(mark("selenium"), (0.01, 0.01, 0.01, 0.02, 0.02), 4),
    "as": Indicator(mark("arsenic"), (0.05, 0.05, 0.05, 0.1, 0.1), 4, toxic=True),
    "hg": Indicator(mark("mercury"), (0.00005, 0.00005, 0.0001, 0.001, 0.001), 5, toxic=True),
    "cd": Indicator(mark("cadmium"), (0.001, 0.005, 0.005, 0.005, 0.01), 5, toxic=True),
    "cr6": Indicator(mark("chromium(VI)"), (0.01, 0.05, 0.05, 0.05, 0.1), 3, toxic=True),
    "pb": Indicator(mark("lead"), (0.01, 0.01, 0.05, 0.05, 0.1), 3, toxic=True),
    "cn": Indicator(mark("cyanide"), (0.005, 0.05, 0.2, 0.2, 0.2), 3, toxic=True),
    "phenol": Indicator(mark("volatile phenols"), (0.002, 0.002, 0.005, 0.01, 0.1), 4),
    "oil": Indicator(mark("petroleum"), (0.05, 0.05, 0.05, 0.5, 1), 2),
    "las": Indicator(mark("anionic surfactants"), (0.2, 0.2, 0.2, 0.3, 0.3), 2),
    "sulfide": Indicator(mark("sulfide"), (0.05, 0.1, 0.2, 0.5, 1), 3),
    "fecal_coliform": Indicator(
        mark("faecal coliforms"), (200, 2000, 10000, 20000, 40000), 0, counts=False
    ),
}
COUNTED = tuple(key for key, indicator in INDICATORS.items() if indicator.counts)


def direction_of(key: str) -> int:
    """1 where more of an indicator is worse, -1 where it is better, and 0 where it says nothing."""
    return {"do": -1, "do_sat": -1, "secchi": -1, "ph": 0, "temp": 0}.get(key, 1)
