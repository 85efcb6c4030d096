# The oldest supported QGIS, with packages of its time:
#   python3 dev.py --environment scripts/qgis-3.40.yml test
channels:
  - conda-forge
dependencies:
  - python=3.11
  - qgis=3.40.3
  - sqlite>=3.46
  - font-ttf-noto-cjk=2.004
  - chardet=7.4
  - distributed=2026.8
  - geopandas-base=1.0
  - holidays=0.93
  - jinja2=3.1
  - matplotlib-base=3.9
  - minisom=2.3.6
  - numba=0.63
  - numpy=1.26
  - pandas=2.2
  - pyarrow=18.1
  - pyogrio=0.10
  - pyproj=3.7
  - python-calamine=0.6
  - python-isal=1.8
  - rasterio=1.4
  - scikit-learn=1.6
  - scipy=1.13
  - shapely=2.0
  - python-docx=1.2
  - xlsxwriter=3.2
  - babel=2.18
  - hypothesis=6.170
  - openpyxl=3.1
  - pip=26.2
  - pytest=9.1
  - pytest-xdist=3.8
  - setuptools=84
