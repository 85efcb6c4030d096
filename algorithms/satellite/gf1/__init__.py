"""From a GF-1 WFV level 1A product to a calibrated, corrected and orthorectified scene."""

import warnings

# A raw image has no place on the map, of which rasterio warns. The filter is set once, because
# catch_warnings is not safe while scenes are opened on several threads.
warnings.filterwarnings("ignore", "Dataset has no geotransform", module="rasterio")
