"""The notice that marks a folder as synthetic, for its readers and for reports made from it."""

from pathlib import Path

from ..i18n import tr

NOTICE = "SYNTHETIC.txt"


def write_notice(folder: Path) -> None:
    notice = tr(
        "Everything in this folder is synthetic: EnviroGauge made it up from a random seed. "
        "It describes no real place, and scores on it say nothing about accuracy on real data."
    )
    (folder / NOTICE).write_text(notice + "\n", encoding="utf-8-sig")


def is_synthetic(file: Path) -> bool:
    """The sample's archives lie one folder further down."""
    folder = file.parent.parent if file.parent.name == "gf1" else file.parent
    return (folder / NOTICE).exists()
