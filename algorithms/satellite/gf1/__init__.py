"""From a GF-1 WFV level 1A product to a calibrated, corrected and orthorectified scene."""
