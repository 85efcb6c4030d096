"""The report of an extraction: which stations and scenes gave pixels, and why others did not."""

import pandas as pd

from ...i18n import listing, sentences, tr
from ...reports.page import Report
from ...tables.reports.reading import add_reading
from ..archives.scenes import count_left_out
from ..extraction import BandExtraction, PairStatus, count_pairs

MAX_ROWS = 2000
# These hold for most stations at once, whose names would bury the other reasons.
_WHOLESALE = PairStatus.NO_RECORD, PairStatus.OUTSIDE, PairStatus.UNREADABLE


def extraction_report(extraction: BandExtraction) -> Report:
    pixels, pairs = extraction.pixels, extraction.pairs
    used = pairs.status == PairStatus.USED
    verdict = tr(
        "{count:,} water {count:pixel was|pixels were} extracted from {used:,} of {pairs:,} "
        "{pairs:pair|pairs} of station and scene.",
        count=len(pixels),
        used=used.sum(),
        pairs=len(pairs),
    )
    normal, polluted = (pixels[pixels.polluted.isin([value])] for value in (0, 1))
    is_graded = pixels.grade.notna().any()
    too_few = is_graded and min(normal.date.nunique(), polluted.date.nunique()) < 2
    if too_few:
        lack = tr(
            "To train a model, normal and polluted water are each needed on two or more dates."
        )
        verdict = sentences(verdict, lack)
    if failed := pairs.scene[pairs.status == PairStatus.UNREADABLE].nunique():
        verdict = sentences(verdict, count_left_out(failed, pairs.scene.nunique()))
    report = Report(tr("Bands at stations"), verdict, too_few or bool(failed))
    report.numbers(
        (
            tr("Stations"),
            str(pixels.station.nunique()),
            tr("of {count}", count=pairs.station.nunique()),
        ),
        (tr("Dates"), str(pixels.date.nunique()), tr("of {count}", count=pairs.date.nunique())),
        *(
            (
                label,
                f"{len(some):,}",
                tr("on {count} {count:date|dates}", count=some.date.nunique()),
            )
            for label, some in ((tr("Normal pixels"), normal), (tr("Polluted pixels"), polluted))
            if is_graded
        ),
    )
    if extraction.scene_notes:
        report.section(tr("Notes on the scenes"))
        report.items(extraction.scene_notes)
    if not used.all():
        report.section(tr("Pairs that gave no pixels"), count_pairs(pairs[~used]))
        groups = pairs[~used].groupby(["scene", "date", "status"], sort=False, dropna=False)
        rows = [
            (scene, date, tr(status.value), listing(names, 6 if status in _WHOLESALE else MAX_ROWS))
            for (scene, date, status), names in groups.station
        ]
        header = [tr("Scene"), tr("Date"), tr("Reason"), tr("Stations")]
        report.table(pd.DataFrame(rows, columns=header), max_rows=MAX_ROWS)
    if pixels.date.notna().any():
        _by_date(report, pixels)
    add_reading(report, *extraction.tables)
    return report


def _by_date(report: Report, pixels: pd.DataFrame) -> None:
    report.section(tr("Pixels by date"))
    states = {0: tr("Normal"), 1: tr("Polluted"), -1: tr("No grade")}
    counts = pd.crosstab(pixels.date, pixels.polluted.fillna(-1).astype(int))
    columns = {tr("Date"): counts.index, tr("Stations"): pixels.groupby("date").station.nunique()}
    columns |= {name: counts[value] for value, name in states.items() if value in counts}
    formats = dict.fromkeys(states.values(), ",")
    report.table(pd.DataFrame(columns), formats=formats, max_rows=MAX_ROWS)
