"""The suggested stations on the model's map, and what each would add."""

import pandas as pd

from ....i18n import tr
from ....reports.page import Report
from ....vectors.places import has_places
from ...maps import add_map, to_draw
from ..legend import swatches
from ..suggestions import StationSuggestions
from .prediction import basins_to_draw
from .training import add_notes

SHOWN_FEATURES = 3


def suggestions_report(found: StationSuggestions) -> Report:
    prediction, model, basins = found.prediction, found.prediction.model, found.basins
    report = Report(tr("Where to monitor next"), found.caption, model.evaluation.is_doubtful)
    if has_places(basins):
        tints = {each.value: each.tint for each in model.classes}
        fills = prediction.basins["wq_class"].astype(float).map(tints)
        areas = to_draw(basins_to_draw(prediction), fills, "hatched")
        points = basins[["rank"]].assign(fill="white").set_geometry(basins.representative_point())
        caption = tr("The suggested basins in order, on the classes that the model predicts.")
        add_map(report, caption, {each.name: each.tint for each in model.classes}, areas, points)

    table = pd.DataFrame({tr("Rank"): basins["rank"]})
    for name, heading in {"basin_id": tr("Sub-basin"), "station": tr("Station")}.items():
        if name in basins:
            table[heading] = basins[name].astype(str)
    short = {each.value: each.short for each in model.classes}
    table[tr("Predicted")] = basins["pred_class"].astype(float).map(short)
    table[tr("Confidence")] = basins["confidence"]
    table[tr("Uncertainty removed (%)")] = basins["gain"]
    for column in (-model.domain.weights).argsort(kind="stable")[:SHOWN_FEATURES]:
        table[model.labels[column]] = prediction.values.to_numpy()[found.rows, column]
    method = tr(
        "Each basin is like many unmonitored ones, and unlike the stations and the basins "
        "ranked before it, so take them from the top. Sample where the water leaves the basin. "
        "The ranking knows nothing of access, outfalls or legal duties."
    )
    report.section(tr("The suggested basins"), method)
    report.table(table, "", {tr("Confidence"): ".0%"}, swatches(model.classes))
    add_notes(report, prediction.table)
    return report
