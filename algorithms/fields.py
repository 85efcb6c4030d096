"""The readable title of each field that our outputs have, for attribute tables and workbooks.

Fields keep short English names, which fit a shapefile and mean the same in every language. A name
that outputs or users' own tables use for different things is not listed: its style gives the title.
"""

from .i18n import mark, tr

TITLES = {
    # Validation
    "observed": mark("Observed"),
    "predicted": mark("Predicted"),
    "lo": mark("80% range from"),
    "hi": mark("80% range to"),
    "correct": mark("Predicted rightly"),
    "fold": mark("Fold"),
    "indicator": mark("Indicator"),
    "persist": mark("Baseline: persistence"),
    # Watersheds
    "basin_id": mark("Sub-basin"),
    "next_down": mark("Drains to basin"),
    "area_km2": mark("Area (km²)"),
    "up_km2": mark("Upstream area (km²)"),
    "strahler": mark("Strahler order"),
    "truncated": mark("Touches the DEM's edge upstream"),
    "cut_off": mark("Catchment cut off by the DEM's edge"),
    "snap_m": mark("Moved by (m)"),
    "doubtful": mark("Placement is doubtful"),
    "doubt": mark("Doubt"),
    "wq_class": mark("Quality class"),
    "wq_name": mark("Class in words"),
    "wq_from": mark("Indicators behind the class"),
    "measured": mark("Measured"),
    "pred_class": mark("Predicted class"),
    "confidence": mark("Confidence"),
    "applicable": mark("Applicable"),
    "elev": mark("Elevation"),
    "slope": mark("Slope"),
    "shannon": mark("Shannon diversity"),
    "lc": mark("Land cover"),
    # Imagery
    "scene": mark("Scene"),
    "days_off": mark("Days from the scene"),
    "polluted": mark("Polluted"),
    # Grading
    "period": mark("Period"),
    "until": mark("Until"),
    "grade": mark("Class (1-6)"),
    "grade_name": mark("Class"),
    "pollutants": mark("Main pollutants (multiple)"),
    "tli": mark("Trophic level index"),
    "trophic": mark("Trophic state"),
    "n_used": mark("Indicators used"),
    "partial": mark("Indicators missing"),
    "undetected": mark("Class set by the detection limit of"),
    "target": mark("Target class"),
    "compliant": mark("Target met"),
    "exceeded": mark("Beyond the target (multiple)"),
    "failing": mark("Off target, or beyond class III"),
    "limits": mark("Limits applied"),
    "n_samples": mark("Times sampled"),
    "n_months": mark("Months with data"),
    "thin": mark("Too few days or months"),
    "pp_grade": mark("Continuous grade"),
    "pp_class": mark("Pursuit class (1-6)"),
    "pp_name": mark("Pursuit class"),
    "sf_class": mark("Single-factor class (1-6)"),
    "val_before": mark("Before (mg/L)"),
    "val_after": mark("Now (mg/L)"),
    "val_change": mark("Change (%)"),
    "new_worst": mark("Newly worse than V"),
    "new_fail": mark("Newly off target"),
    "trend": mark("Trend: 1 worsening, -1 improving"),
    "trend_rs": mark("Rank correlation"),
    "trend_n": mark("Periods in the trend"),
    "group": mark("Group"),
    "cwqi": mark("Index (CWQI)"),
    "rank": mark("Rank"),
    "chg_rank": mark("Rank by change"),
    "n_rivers": mark("River stations"),
    "n_lakes": mark("Lake and reservoir stations"),
    "n_pairs": mark("Stations in both periods"),
    "n_stations": mark("Stations graded"),
    "stat_name": mark("Water status"),
    "good_pct": mark("In I to III (%)"),
    "worst_pct": mark("Worse than V (%)"),
}


def field_title(name: str) -> str:
    """Empty for a name that is not listed."""
    return tr(TITLES.get(name, ""))
