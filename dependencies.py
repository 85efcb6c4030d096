"""The Python packages that the algorithms need, and which of them this QGIS lacks."""

from importlib.util import find_spec

# Module name: name on the package index.
PACKAGES = {
    "charset_normalizer": "charset-normalizer",
    "geopandas": "geopandas",
    "jinja2": "jinja2",
    "matplotlib": "matplotlib",
    "minisom": "minisom",
    "numba": "numba",
    "numpy": "numpy",
    "pandas": "pandas",
    "pyogrio": "pyogrio",
    "pyproj": "pyproj",
    "python_calamine": "python-calamine",
    "rasterio": "rasterio",
    "scipy": "scipy",
    "shapely": "shapely",
    "sklearn": "scikit-learn",
    "xlsxwriter": "xlsxwriter",
}


def missing() -> list[str]:
    """The packages that cannot be found. None of them is imported."""
    return [package for module, package in PACKAGES.items() if find_spec(module) is None]
