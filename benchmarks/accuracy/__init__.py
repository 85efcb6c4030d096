"""Accuracy on real data. Each module has `checks(data, folder)`, which yields Checks."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Check:
    what: str
    measured: str
    baseline: str = ""  # naive baselines and the published recipe, measured in the same run
    target: str = ""
    met: bool = True
