# The development environment: real QGIS and everything the plugin, its tests and its lint need.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - qgis=3.44.7
  - sqlite>=3.46 # or the solver picks one that qgis.core cannot load
  - font-ttf-noto-cjk=2.004
  # the plugin
  - chardet=7.4
  - distributed=2026.8
  - geopandas-base=1.2
  - holidays=0.93
  - jinja2=3.1
  - matplotlib-base=3.11
  - minisom=2.3.6
  - numba=0.68
  - numpy=2.5
  - pandas=3.0
  - pyarrow=23
  - pyogrio=0.12
  - pyproj=3.7
  - python-calamine=0.6
  - python-isal=1.8
  - rasterio=1.5
  - scikit-learn=1.9
  - scipy=1.18
  - shapely=2.2
  - python-docx=1.2
  - xlsxwriter=3.2
  # tests, lint and packaging
  - babel=2.18
  - bandit=1.9
  - hypothesis=6.170
  - mypy=1.20
  - openpyxl=3.1
  - pip=26.2
  - pytest=9.1
  - pytest-xdist=3.8
  - ruff=0.16
  - setuptools=84
