"""Bars and matrices in a report's page."""

import re

import numpy as np

from envirogauge.algorithms.colours import BLUE, RED
from envirogauge.algorithms.reports.page import Report
from envirogauge.algorithms.reports.panels import (
    BarColumn,
    Bars,
    confusion_matrix,
    correlation_matrix,
)


def page_of(*panels):
    report = Report("Title", "Verdict")
    report.figure("Caption", *panels)
    return report.html()


def test_bars_run_either_way_from_one_zero():
    page = page_of(Bars(["a", "b", "c"], BarColumn([-1, 3, np.nan], "+.0f")))
    bars = re.findall(r"margin-left:([\d.]+)%;width:([\d.]+)%[^>]*><span>(.*?)<", page)
    assert bars == [("0.0", "25.0", "-1"), ("25.0", "75.0", "+3"), ("25.0", "0.0", "–")]


def test_columns_share_a_scale_through_their_reach():
    page = page_of(Bars(["a"], BarColumn([1], ".0f", reach=4), BarColumn([2], ".0f", reach=4)))
    assert re.findall(r";width:([\d.]+)%", page) == ["25.0", "50.0"]


def test_correlations_are_shaded_by_sign_and_size():
    page = page_of(correlation_matrix(np.array([[1, -0.2, np.nan]]), ["a"], ["x", "y", "z"]))
    cells = re.findall(r'<td style="background:(#\w{8})[^>]*>(.*?)<', page)
    assert cells == [(f"{RED}ff", "1.00"), (f"{BLUE}33", "-0.20"), (f"{RED}00", "–")]


def test_names_stay_text():
    name = "<b>A&B"
    bars = Bars([name], BarColumn([1], ".0f", title=name))
    page = page_of(bars, confusion_matrix(np.array([[0]]), [name], name, name, name))
    assert name not in page and page.count("&lt;b&gt;A&amp;B") == 7
