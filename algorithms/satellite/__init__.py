"""GF-1 WFV scenes, from the archive to a map of polluted water."""
