"""How outputs are drawn, labelled and stacked, and how their styles are saved."""
