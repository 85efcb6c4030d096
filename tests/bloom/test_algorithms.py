"""Both algorithms in QGIS."""

import re

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from qgis.core import (
    QgsExpressionContext,
    QgsExpressionContextUtils,
    QgsFeatureRequest,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QSize
from sklearn.metrics import balanced_accuracy_score

from envirogauge.algorithms.colours import UNKNOWN
from envirogauge.processing.styling.style import CAPTION
from envirogauge.scripts.headless import run, run_as_task
from envirogauge.tests.bloom.lake import make_lake
from envirogauge.tests.helpers import files_in


@pytest.fixture
def training(tmp_path):
    make_lake(periods=36).to_csv(records := tmp_path / "湖 records.csv", index=False)
    return {
        "INPUT": records,
        "TARGET_FIELD": "chla",
        "THRESHOLD": 30,
        "MODEL": tmp_path / "m.egmodel",
    }


def test_from_records_to_a_styled_dated_layer(training, tmp_path):
    outputs = {"VALIDATION": tmp_path / "v.shp", "REPORT": tmp_path / "t.html"}
    result = run_as_task("trainbloom", **training, **outputs, GROUP_FIELD="reach")
    held_out = gpd.read_file(result["VALIDATION"])
    assert result["BALANCED_ACCURACY"] == pytest.approx(
        balanced_accuracy_score(held_out["observed"], held_out["predicted"])
    )
    assert result["SKILL"] in (0, 1)
    assert -1 < result["BRIER_SKILL"] < 1
    page = outputs["REPORT"].read_text("utf-8")
    for words in "Spearman", "Particle swarm", "BP network", "Sigmoid", "reliability", "Calendar":
        assert words in page

    inputs = {"INPUT": training["INPUT"], "MODEL": result["MODEL"]}
    run_as_task("warnbloom", **inputs, OUTPUT=tmp_path / "w.gpkg", REPORT=tmp_path / "w.html")
    layer = QgsVectorLayer(str(tmp_path / "w.gpkg"))
    assert layer.featureCount() == 4 * 36
    assert {"station", "valid_for", "prob", "warning"} <= set(layer.fields().names())
    layer.loadDefaultStyle()  # the constructor resets what the style says about time
    assert layer.temporalProperties().startField() == "valid_for"
    assert [category.label() for category in layer.renderer().categories()] == [
        *("Strong warning", "Warning", "Watch", "Low risk", "Unknown: inputs stale or missing")
    ]
    assert f"{result['BALANCED_ACCURACY']:.2f}" in layer.customProperty(CAPTION)
    assert "Bloom bulletin for February 2018" in (tmp_path / "w.html").read_text("utf-8")
    latest = run("warnbloom", **inputs, LATEST_ONLY=True, OUTPUT="TEMPORARY_OUTPUT")["OUTPUT"]
    assert latest.featureCount() == 4


def test_the_bulletins_period_is_drawn_over_a_stray_date(training, tmp_path):
    model = run("trainbloom", **training, STATISTIC=1, THRESHOLDS="60")["MODEL"]
    lake = make_lake(periods=36)
    lake = pd.concat([lake, lake[:1].assign(date=pd.Timestamp("2022-01-01"))])
    lake.to_csv(tmp_path / "stray.csv", index=False)
    run("warnbloom", INPUT=tmp_path / "stray.csv", MODEL=model, OUTPUT=tmp_path / "w.gpkg")
    layer = QgsVectorLayer(str(tmp_path / "w.gpkg"))
    *_, on_top = layer.getFeatures(QgsFeatureRequest().setOrderBy(layer.renderer().orderBy()))
    assert on_top["valid_for"].toString("yyyy-MM") == "2018-02"
    assert layer.fields().field("prob_2").alias() == "Chance of ≥ 60 µg/L"


def test_an_empty_threshold_is_refused_and_writes_nothing(training, tmp_path):
    before = files_in(tmp_path)
    with pytest.raises(QgsProcessingException, match="THRESHOLD"):
        run("trainbloom", **training | {"THRESHOLD": None})
    assert files_in(tmp_path) == before


def test_cancelling_writes_nothing(training, tmp_path):
    before, feedback = files_in(tmp_path), QgsProcessingFeedback()
    feedback.progressChanged.connect(lambda percent: percent > 10 and feedback.cancel())
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("trainbloom", feedback, **training, METHOD=1)
    assert files_in(tmp_path) == before


def test_a_chinese_table_in_gbk_gives_the_same_warnings(training, tmp_path):
    model = run("trainbloom", **training)["MODEL"]
    names = {"station": "断面名称", "date": "采样日期", "temp": "水温", "chla": "叶绿素a(μg/L)"}
    lake = make_lake(periods=36).drop(columns=["lon", "lat"]).rename(columns=names)
    lake.to_csv(tmp_path / "gbk.csv", index=False, encoding="gbk", date_format="%Y/%m/%d")
    clean, chinese = (
        pd.read_csv(run("warnbloom", INPUT=table, MODEL=model, OUTPUT=tmp_path / "w.csv")["OUTPUT"])
        for table in (training["INPUT"], tmp_path / "gbk.csv")
    )
    np.testing.assert_allclose(chinese["prob"], clean["prob"])


def test_raw_surface_samples_are_averaged_as_pandas_averages_them(data, tmp_path):
    raw = data / "bloom" / "erie_samples.csv"
    outputs = {"MODEL": tmp_path / "m.egmodel", "VALIDATION": tmp_path / "v.gpkg"}
    run("trainbloom", INPUT=raw, TARGET_FIELD="Chla", THRESHOLD=20, PERIOD=3, **outputs)
    held_out = gpd.read_file(outputs["VALIDATION"], layer="v")
    samples = pd.read_csv(raw)
    samples = samples[(samples["Station"] == "WE2") & ~(samples["Sample_Depth"] > 2)]
    days = pd.to_datetime(samples["Date"], format="%m/%d/%Y")
    daily = pd.to_numeric(samples["Chla"], errors="coerce").groupby(days).mean()
    ours = held_out[held_out["station"] == "WE2"].set_index("valid_for")["value"]
    scum = days[samples["Sample_Depth"] < 0.25].dt.to_period("M").dt.start_time
    ours = ours[~ours.index.isin(scum)]  # these months have two kinds of surface sample
    assert len(ours) > 10
    np.testing.assert_allclose(ours, daily.resample("MS").mean()[ours.index], 0.02)
    warned = run("warnbloom", INPUT=raw, MODEL=outputs["MODEL"], OUTPUT="TEMPORARY_OUTPUT")
    assert warned["OUTPUT"].isSpatial()


@pytest.mark.parametrize(
    ("chosen", "last", "printed"),
    [(None, None, "2018-02"), ("2017-06", None, "2017-06"), (None, "2016-03-31", "2016-03")],
)
def test_the_printed_map_shows_the_period_of_the_bulletin(
    training, tmp_path, chosen, last, printed
):
    run("trainbloom", **training)
    records = pd.read_csv(training["INPUT"])
    strays = records.tail(2).assign(date="2081-01-15")
    pd.concat([records, strays]).to_csv(source := tmp_path / "strays.csv", index=False)
    inputs = {"INPUT": source, "MODEL": training["MODEL"], "BULLETIN_PERIOD": chosen}
    run("warnbloom", **inputs, OUTPUT=(layer := tmp_path / "w.gpkg"))
    run("exportmap", LAYERS=[layer], LAST_DATE=last, DPI=60, OUTPUT=tmp_path / "map.svg")
    assert f">{printed}<" in (tmp_path / "map.svg").read_text("utf-8")


def test_retired_stations_are_drawn_only_in_their_own_time(training, tmp_path):
    run("trainbloom", **training)
    lake = make_lake(periods=36)
    retired = lake[:1].assign(station="Z'old", lon=120.01, lat=31.03)
    pd.concat([lake, retired]).to_csv(source := tmp_path / "old.csv", index=False)
    run("warnbloom", INPUT=source, MODEL=training["MODEL"], OUTPUT=(path := tmp_path / "w.gpkg"))
    layer = QgsVectorLayer(str(path))
    drawn = layer.getFeatures(QgsFeatureRequest().setOrderBy(layer.renderer().orderBy()))
    lowest, *others = (row for row in drawn if row["current"])
    risks = [row["risk"] for row in others]
    assert lowest["station"] == "Z'old" and risks == sorted(risks)

    canvas = QgsMapSettings()
    canvas.setLayers([layer])
    canvas.setOutputSize(QSize(40, 40))
    canvas.setExtent(lowest.geometry().boundingBox().buffered(0.002))
    canvas.setExpressionContext(
        QgsExpressionContext([QgsExpressionContextUtils.mapSettingsScope(canvas)])
    )
    job = QgsMapRendererSequentialJob(canvas)
    job.start()
    job.waitForFinished()
    assert job.renderedImage().pixelColor(20, 20) == canvas.backgroundColor()

    def printed(**dates):
        run("exportmap", LAYERS=[path], DPI=60, OUTPUT=tmp_path / "map.svg", **dates)
        return (tmp_path / "map.svg").read_text("utf-8")

    page = printed()
    assert ">S0<" in page and "old<" not in page
    assert page.count(f'fill="{UNKNOWN.lower()}"') == 1  # in the legend
    assert "old<" in printed(LAST_DATE="2015-03-15")


def test_the_map_frames_and_counts_only_the_stations_in_service(training, tmp_path):
    run("trainbloom", **training)
    lake = make_lake(periods=36)
    lake.loc[lake["station"] == "S0", ["lon", "lat"]] = None
    retired = lake[:1].assign(station="Old", lon=121.5, lat=31.03)
    pages = []
    for name, records in (("a", lake), ("b", pd.concat([lake, retired]))):
        records.to_csv(source := tmp_path / f"{name}.csv", index=False)
        layer = tmp_path / f"{name}.gpkg"
        run("warnbloom", INPUT=source, MODEL=training["MODEL"], OUTPUT=layer)
        run("exportmap", LAYERS=[layer], DPI=60, OUTPUT=(page := tmp_path / f"{name}.svg"))
        pages.append(sorted(re.findall(r">([^<]+)</text>", page.read_text("utf-8"))))
    assert pages[0] == pages[1]  # the graticule, the scale bar and the note
    assert f"1 of {lake['station'].nunique()} stations" in " ".join(pages[1])
