"""The figures and tables of Wang, Wang and Yu (2020), as reports of each step and of the whole."""
