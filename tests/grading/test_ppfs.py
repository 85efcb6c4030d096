"""Projection pursuit."""

import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsProcessingException

from envirogauge.algorithms.grading.methods.projection import capped_oxygen, fit_projection
from envirogauge.algorithms.grading.ppfs import PUBLISHED_KEYS, grade_ppfs, pursue
from envirogauge.algorithms.standards.limits import COUNTED, INDICATORS

SETS = [PUBLISHED_KEYS, ("do",), ("cu",), ("f", "oil"), ("tp", "hg", "cod"), COUNTED[1:]]


def grades(keys, rows, published=False, lake=False):
    values = dict(zip(keys, np.array(rows, float).T, strict=True))
    return pursue(values, np.full(len(rows), lake), np.full(len(rows), np.nan), published, 0)


@pytest.mark.parametrize("published", [False, True])
@pytest.mark.parametrize("keys", SETS)
def test_the_search_meets_the_closed_form(keys, published):
    for seed in range(3):
        model = fit_projection(keys, published=published, seed=seed)
        exact = np.array([np.corrcoef(column, model.classes)[0, 1] for column in model.samples.T])
        assert np.linalg.norm(model.direction - exact / np.linalg.norm(exact)) < 1e-3
        projected = model.project(model.samples)
        index = projected.std(ddof=1) * np.corrcoef(projected, model.classes)[0, 1]
        assert model.search.value == pytest.approx(index)


@pytest.mark.parametrize("seed", range(10))
def test_the_published_recipe_gives_the_published_model(seed):
    model = fit_projection(PUBLISHED_KEYS, published=True, seed=seed)
    assert np.bincount(model.classes).tolist() == [0, 7, 6, 6, 6, 6]
    np.testing.assert_allclose(model.direction, [-0.5337, 0.5931, 0.6029], atol=0.03)
    places = np.linspace(-2, 2, 9)
    paper = np.polyval([-0.0483, 0.0027, 1.1144, 2.9383], places)
    np.testing.assert_allclose(model.curve(places), paper, atol=0.2)


@pytest.mark.parametrize("published", [False, True])
@pytest.mark.parametrize("keys", SETS)
def test_the_grade_never_improves_as_a_pollutant_rises(keys, published):
    rng = np.random.default_rng(0)
    tops = np.array([max(INDICATORS[key].limits) for key in keys])
    factors = np.concatenate([[0], np.geomspace(1e-3, 1e4, 299)])
    sweeps = []
    for place, key in enumerate(keys):
        for level in (0, 0.3, 2):
            rows = np.tile(level * tops * rng.random(len(keys)), (len(factors), 1))
            rows[:, place] = tops[place] * (factors[::-1] if key == "do" else factors)
            sweeps.append(rows)
    found = grades(keys, np.vstack(sweeps), published)
    assert (np.diff(found.grades.reshape(-1, len(factors))) >= 0).all()
    filthiest = found.classes.reshape(len(keys), 3, -1)[[key != "do" for key in keys], :, -1]
    assert (filthiest == 6).all()


@pytest.mark.parametrize("published", [False, True])
def test_supersaturation_does_not_improve_the_grade(published):
    found = grades(PUBLISHED_KEYS, [[oxygen, 12, 1.8] for oxygen in (9.1, 14, 25)], published)
    assert len(set(found.grades)) == 1


def test_saturation_equals_the_tables():
    found = capped_oxygen(np.full(4, 30.0), np.array([0, 10, np.nan, 30]), published=True)
    np.testing.assert_allclose(found, [14.62, 11.29, 9.09, 7.56], atol=0.005)


@pytest.mark.parametrize("lake", [False, True])
def test_water_that_is_all_in_one_class_gets_that_class(lake):
    keys = ("do", "codmn", "nh3n", "tp")
    on = np.array([INDICATORS[key].limits_for(lake) for key in keys]).T
    assert grades(keys, on, lake=lake).classes.tolist() == [1, 2, 3, 4, 5]
    beyond = on * [0.999, 1.001, 1.001, 1.001]
    assert grades(keys, beyond, lake=lake).classes.tolist() == [2, 3, 4, 5, 6]


def test_the_class_lies_within_two_of_the_single_factor_and_is_never_worse():
    keys = COUNTED[1:]
    tops = np.array([INDICATORS[key].limits[2] for key in keys])
    rng = np.random.default_rng(0)
    rows = tops * rng.lognormal(rng.normal(-2, 1, (2000, 1)), 1, (2000, len(keys)))
    rows[:, 0] = rng.uniform(1, 14, 2000)
    rows[::9, 3:7] = np.nan
    found = grades(keys, rows)
    assert set(found.single_factor - found.classes) <= {0, 1, 2}


def test_undetected_metals_do_not_improve_the_grade_of_sewage():
    sewage = {"DO": [2.5], "CODMn": [14], "NH3-N": [1.9]}
    metals = dict.fromkeys(["Cu", "Zn", "Pb", "Cd", "Hg", "As", "Se"], "ND")
    alone, beside = (grade_ppfs(pd.DataFrame(c)).frame for c in (sewage, sewage | metals))
    assert alone["pp_class"][0] == beside["pp_class"][0] == 5


RECORDS = """
    station,kind,pH,溶解氧,CODMn,氨氮,TP,浊度
    A,river,7,5.5,5,0.75,0.15,3
    B,lake,7,5.5,5,0.75,0.15,3
    C,river,7,,5,0.75,,3
    D,river,7,,,,,3
"""


def test_rows_take_their_own_water_body_and_indicators(graded, tmp_path):
    out = graded(RECORDS, "gradeppfs", WATER_BODY_FIELD="kind", REPORT=tmp_path / "a.html")
    np.testing.assert_allclose(out["pp_grade"][[0, 2, 3]], [3, 3, np.nan], atol=1e-3)
    assert out["pp_class"].fillna(0).tolist() == [3, 4, 3, 0]
    assert out["sf_class"].fillna(0).tolist() == [3, 5, 3, 0]
    assert out["partial"].tolist() == [False, False, True, True]
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "single-factor class in 67% of 3 samples" in page
    assert "The model for lakes" in page


def test_the_paper_s_indicators_need_no_water_body_and_the_seed_repeats(graded):
    runs = [graded(RECORDS, "gradeppfs", METHOD=1, SEED=seed)["pp_grade"][0] for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]
    assert runs[0] == pytest.approx(3, abs=0.3)
    assert graded(RECORDS, "gradeppfs", FIELDS=["pH", "nh3n"])["n_used"].tolist() == [1, 1, 1, 0]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [(["浊度"], "no class limits for 浊度"), (["pH"], "pH alone"), ([], "WATER_BODY")],
)
def test_what_cannot_be_projected_is_refused(graded, fields, cause):
    with pytest.raises(QgsProcessingException, match=cause):
        graded(RECORDS, "gradeppfs", FIELDS=fields)
