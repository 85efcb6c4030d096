"""The GB 3838-2002 scale, limits, colours and single-factor rule."""
