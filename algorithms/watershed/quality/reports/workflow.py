"""The whole study in one report: results first, then the evidence, then the data."""

import pandas as pd

from ....i18n import tr
from ....reports.page import Report
from ....tables.reports.reading import add_reading
from ....vectors.reading import read_features
from ...drainage.report import add_placements
from ..cases.features import feature_values, is_local
from ..workflow import QualityMap
from .classes import add_classes, add_som
from .concentrations import add_concentrations
from .maps import add_class_map
from .prediction import add_means, add_shares, basins_to_draw, open_report
from .summary import add_indicators
from .training import add_accuracy, add_disagreements, add_features, add_notes


def map_report(found: QualityMap) -> Report:
    prediction, training, classes = found.prediction, found.training, found.classes
    report = open_report(tr("Water quality of the watershed"), prediction)
    lakes = None if classes.water.lakes is None else read_features(classes.water.lakes)
    waters = {"streams": found.streams, "lakes": lakes}
    layers = basins_to_draw(prediction), found.stations
    add_class_map(report, found.caption, classes.classes, *layers, **waters)
    add_shares(report, prediction)
    add_classes(report, classes)
    names = list(filter(is_local, training.values)) or list(training.values)
    values = pd.DataFrame({name: feature_values(prediction.table, name) for name in names})
    add_means(report, prediction, values, training.labels)
    add_accuracy(report, training)
    add_disagreements(report, training)
    add_features(report, training)
    if found.concentrations:
        report.section(tr("Concentrations"), found.concentrations.evaluation.verdict)
        add_concentrations(report, found.concentrations)
    if found.delineation:
        add_placements(report, found.delineation)
    add_som(report, classes)
    add_indicators(report, classes.summary)
    add_notes(report, *training.tables, left_out=training.left_out)
    add_reading(report, classes.summary.table)
    return report
