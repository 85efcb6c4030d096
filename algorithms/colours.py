"""Colours for maps and charts where no standard fixes them. All suit the colour-blind."""

# Okabe and Ito's palette.
BLUE, ORANGE, GREEN, RED, SKY, PINK, YELLOW = SERIES = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#d55e00",
    "#56b4e9",
    "#cc79a7",
    "#f0e442",
)
INK = "#1d2733"
GREY = "#8a96a3"  # baselines
UNKNOWN = "#c9ced4"

# Ramps, from ColorBrewer by Cynthia Brewer.
CLEAN_TO_POLLUTED = ("#74add1", "#abd9e9", "#fee090", "#fdae61", "#e8583a")
LOW_TO_HIGH = ("#ffffb2", "#fecc5c", "#fd8d3c", "#f03b20", "#bd0026")
BLUES = ("#eff3ff", "#bdd7e7", "#6baed6", "#3182bd", "#08519c")


def spread(ramp: tuple[str, ...], count: int) -> list[str]:
    """`count` colours at even steps along a ramp."""
    stops = [bytes.fromhex(colour[1:]) for colour in ramp]
    colours = []
    for step in range(count):
        position = step / max(count - 1, 1) * (len(stops) - 1)
        below = min(int(position), len(stops) - 2)
        pairs = zip(stops[below], stops[below + 1], strict=True)
        colours.append("#" + bytes(round(a + (b - a) * (position - below)) for a, b in pairs).hex())
    return colours
