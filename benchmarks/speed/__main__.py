"""Run the speed races, all or those named, and print a Markdown table."""

import argparse
import tempfile
from importlib import import_module
from pathlib import Path

from ...scripts.headless import start_qgis
from ..timing import Measure, Race, rounded, rounded_ratio, timed


def main() -> None:
    known = sorted(file.stem for file in Path(__file__).parent.glob("[!_]*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(known))
    names = parser.parse_args().names or known
    start_qgis()
    print("| Job | Ours | Peers | Ratio | Target | Agreement |\n|---|---|---|---|---|---|")
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            for row in import_module(f"{__package__}.{name}").races(Path(folder)):
                cells = _raced(row) if isinstance(row, Race) else _measured(row)
                print(f"| {' | '.join(cells)} |", flush=True)


def _raced(race: Race) -> list[str]:
    seconds, result = timed(race.ours)
    peers = {peer: timed(work) for peer, work in race.peers.items()}
    ratio = min(taken for taken, _ in peers.values()) / seconds
    return [
        race.job,
        f"{rounded(seconds)} s",
        "; ".join(f"{peer} {rounded(taken)} s" for peer, (taken, _) in peers.items()),
        f"{rounded_ratio(ratio, race.target)}x",
        f"{rounded(race.target)}x" + ("" if ratio >= race.target else ", **missed**"),
        race.agreement(result, {peer: found for peer, (_, found) in peers.items()}),
    ]


def _measured(row: Measure) -> list[str]:
    target = f"{row.target:g}" + ("" if row.figure <= row.target else ", **missed**")
    return [row.job, f"{rounded(row.figure)} {row.unit}", "", "", target, row.method]


if __name__ == "__main__":
    main()
