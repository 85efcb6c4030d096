"""Water-quality classes of stations by SOM, carried to every basin by a random forest."""
