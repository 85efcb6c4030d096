"""Every algorithm's settings on the sample data, for the demo, tests and benchmarks."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

RASTERS = ["ndvi", "et", "rainfall", "heat_sum", "population", "gdp", "soil_ph", "soil_oc"]
SECTION = "S59"  # the one to trace


@dataclass(frozen=True)
class Step:
    algorithm: str
    inputs: dict[str, Any]
    outputs: dict[str, str]  # file names

    def values(self, folder: Path) -> dict[str, Any]:
        return self.inputs | {key: folder / name for key, name in self.outputs.items()}


def workflows(sample: Path, results: Path) -> dict[str, list[Step]]:
    """A step reads what the steps before it wrote to `results`."""
    records, dem = sample / "water_records.csv", sample / "dem.tif"
    terrain = {"DEM": dem, "RIVERS": sample / "rivers.gpkg"}
    land = {
        "DEM": dem,
        "RASTERS": [sample / f"{name}.tif" for name in RASTERS],
        "LANDCOVER": sample / "landcover.tif",
        "LEGEND": sample / "landcover_legend.csv",
    }
    lake = {"WATER": sample / "lake.gpkg", "ZONES": sample / "lake_zones.gpkg"}
    targets = {"WATER_BODY": 0, "TARGET": 3}
    districts = {"WATER_BODY": 0, "ZONES": sample / "districts.gpkg"}
    scenes = {"SCENE_FOLDER": sample / "gf1", "DEM": dem}
    scene, elm = results / "scene.tif", results / "elm.egmodel"
    described, counted = results / "described.gpkg", results / "air_counted.gpkg"
    return {
        "watershed": [
            Step(
                "mapwaterquality",
                {"INPUT": records, "LAKES": lake["WATER"], **terrain, **land},
                {
                    "OUTPUT": "water_quality.gpkg",
                    "STATIONS_OUT": "station_classes.gpkg",
                    "STREAMS": "streams.gpkg",
                    "MODEL": "water_quality.egmodel",
                    "REPORT": "water_quality.html",
                },
            ),
        ],
        "watershed steps": [
            Step("summarizestations", {"INPUT": records}, _with_report("summary.gpkg")),
            Step(
                "clusterstations", {"INPUT": records, "WATER_BODY": 0}, _with_report("classes.gpkg")
            ),
            Step(
                "delineate",
                {"OUTLETS": results / "classes.gpkg", **terrain},
                _with_report("basins.gpkg")
                | {"STREAMS": "network.gpkg", "SNAPPED": "snapped.gpkg"},
            ),
            Step(
                "traceupstream",
                {
                    "INPUT": records,
                    "BASINS": results / "basins.gpkg",
                    "STATIONS": results / "snapped.gpkg",
                    "STATION": SECTION,
                },
                _with_report("upstream.gpkg") | {"REACHES": "reaches.gpkg"},
            ),
            Step(
                "basinstatistics",
                {"INPUT": results / "basins.gpkg", **land},
                {"OUTPUT": described.name},
            ),
            Step(
                "trainforest",
                {
                    "INPUT": described,
                    "STATIONS": results / "snapped.gpkg",
                    "LEGEND": land["LEGEND"],
                },
                _trained("forest"),
            ),
            Step(
                "predictbasins",
                {
                    "INPUT": described,
                    "MODEL": results / "forest.egmodel",
                    "STATIONS": results / "snapped.gpkg",
                },
                _with_report("predicted.gpkg"),
            ),
            Step(
                "basinconcentrations",
                {
                    "INPUT": described,
                    "STATIONS": results / "snapped.gpkg",
                    "FIELDS": ["tp", "nh3n"],
                    "LEGEND": land["LEGEND"],
                },
                _with_report("concentrations.gpkg") | {"VALIDATION": "held_out.gpkg"},
            ),
            Step(
                "suggeststations",
                {"INPUT": described, "MODEL": results / "forest.egmodel"},
                _with_report("suggested.gpkg"),
            ),
        ],
        "grading": [
            Step("importtable", {"INPUT": [records]}, _with_report("imported.gpkg")),
            Step(
                "gradewater",
                {
                    "INPUT": records,
                    "WATER_BODY": 0,
                    "PERIOD": 1,
                    "GROUP_FIELD": "district",
                    "TARGET": 3,
                },
                _with_report("grades.gpkg") | {"BULLETIN": "bulletin.xlsx"},
            ),
            Step("gradeppfs", {"INPUT": records, "WATER_BODY": 0}, _with_report("pp_grades.gpkg")),
            Step("comparewater", {"INPUT": records, **targets}, _with_report("changes.gpkg")),
            Step("rankwater", {"INPUT": records, **districts}, _with_report("ranking.gpkg")),
            Step(
                "writebulletin",
                {"INPUT": [records], **targets, **districts},
                {
                    "OUTPUT": "monthly_bulletin.docx",
                    "BULLETIN": "monthly_bulletin.xlsx",
                    "STATIONS_OUT": "bulletin_stations.gpkg",
                    "ZONES_OUT": "bulletin_districts.gpkg",
                },
            ),
        ],
        "satellite": [
            Step(
                "preparegf1",
                {"INPUT": next((sample / "gf1").glob("*_20210822_*"), None), "DEM": dem},
                _with_report(scene.name),
            ),
            Step(
                "extractbands",
                {
                    "STATIONS": sample / "lake_stations.gpkg",
                    "RECORDS": sample / "lake_records.csv",
                    "WATER": lake["WATER"],
                    **scenes,
                },
                _with_report("pixels.gpkg"),
            ),
            Step("trainelm", {"INPUT": results / "pixels.gpkg"}, _trained("elm")),
            Step(
                "classifyscene",
                {"INPUT": scene, "MODEL": elm, **lake},
                {"OUTPUT": "polluted.tif", "SCORE": "score.tif", "SUMMARY": "polluted_zones.gpkg"},
            ),
            Step(
                "bloomextent",
                {"INPUT": scene, **lake},
                {"INDEX": "ndvi.tif", "SUMMARY": "scum_zones.gpkg", **_with_report("scum.tif")},
            ),
            Step(
                "importscene",
                {"INPUT": next((sample / "landsat").glob("*.tar"), None)},
                _with_report("landsat.tif"),
            ),
            Step(
                "trainretrieval",
                {"INPUT": results / "pixels.gpkg", "TARGET_FIELD": "Turbidity (NTU)"},
                _trained("turbidity"),
            ),
            Step(
                "retrievescene",
                {"INPUT": scene, "MODEL": results / "turbidity.egmodel", **lake},
                {
                    "HIDDEN": "hidden.tif",
                    "SUMMARY": "turbidity_zones.gpkg",
                    **_with_report("turbidity_map.tif"),
                },
            ),
            Step(
                "monitorscenes",
                {"MODEL": elm, **scenes, **lake},
                {
                    "OUTPUT": "monitoring",
                    "FREQUENCY": "frequency.tif",
                    "SUMMARY": "zone_series.gpkg",
                    "REPORT": "monitoring.html",
                },
            ),
        ],
        "bloom": [
            Step(
                "trainbloom",
                {
                    "INPUT": sample / "bloom_records.csv",
                    "TARGET_FIELD": "Chla (µg/L)",
                    "THRESHOLD": 40,
                    "GROUP_FIELD": "reach",
                },
                _trained("bloom"),
            ),
            Step(
                "warnbloom",
                {"INPUT": sample / "bloom_records.csv", "MODEL": results / "bloom.egmodel"},
                _with_report("bloom_warnings.gpkg"),
            ),
        ],
        "air": [
            Step(
                "repairseries",
                {"INPUT": sample / "air_series.csv"},
                _with_report("air_repaired.gpkg"),
            ),
            Step(
                "counttraffic",
                {"INPUT": sample / "camera_records.csv", "SERIES": results / "air_repaired.gpkg"},
                {"OUTPUT": counted.name},
            ),
            Step("trainnox", {"INPUT": counted, "TARGET_FIELD": "NO2 (µg/m³)"}, _trained("nox")),
            Step(
                "forecastnox",
                {
                    "INPUT": counted,
                    "MODEL": results / "nox.egmodel",
                    "FUTURE": sample / "weather_ahead.csv",
                },
                _with_report("nox_forecast.gpkg") | {"DAILY": "air_days.gpkg"},
            ),
            Step(
                "evaluatecontrols",
                {"INPUT": counted, "START": "2021-11-20", "END": "2021-11-22"},
                _with_report("controls.gpkg"),
            ),
        ],
    }


def steps_by_algorithm(sample: Path, results: Path) -> dict[str, Step]:
    return {s.algorithm: s for steps in workflows(sample, results).values() for s in steps}


def _with_report(name: str) -> dict[str, str]:
    return {"OUTPUT": name, "REPORT": f"{Path(name).stem}.html"}


def _trained(name: str) -> dict[str, str]:
    return {
        "MODEL": f"{name}.egmodel",
        "VALIDATION": f"{name}_validation.gpkg",
        "REPORT": f"{name}.html",
    }


def chain_inputs(sample: Path, results: Path) -> dict[str, dict[str, Any]]:
    """The inputs of each shipped model. Only the saved retrieval model comes from `results`."""
    given = {name: step.inputs for name, step in steps_by_algorithm(sample, results).items()}
    air = given["repairseries"] | {"FUTURE": given["forecastnox"]["FUTURE"]}
    archive = given["monitorscenes"] | given["extractbands"]
    terrain = {key: given["delineate"][key] for key in ("DEM", "RIVERS")}
    return {
        "watershedworkflow": given["mapwaterquality"],
        "basinworkflow": given["mapwaterquality"],
        "tracingworkflow": given["importtable"] | terrain | {"STATION": SECTION},
        "gradingworkflow": given["gradewater"] | given["importtable"],
        "bulletinworkflow": given["writebulletin"],
        "satelliteworkflow": archive,
        "scumworkflow": given["bloomextent"] | given["importscene"],
        "retrievalworkflow": archive | {"TARGET_FIELD": given["trainretrieval"]["TARGET_FIELD"]},
        "concentrationworkflow": given["retrievescene"] | given["importscene"],
        "bloomworkflow": given["trainbloom"],
        "airworkflow": air,
        "trafficworkflow": air | {"CAMERAS": given["counttraffic"]["INPUT"]},
        "controlsworkflow": given["evaluatecontrols"] | given["repairseries"],
    }
