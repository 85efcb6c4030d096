"""Each module has `races(folder)`, which makes its inputs there and yields Races and Measures."""
