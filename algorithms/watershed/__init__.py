"""Sub-watersheds, their statistics, and the SOM and random forest map of water quality."""
