"""The national scales, limits and colours: of surface water, algal blooms and air."""
