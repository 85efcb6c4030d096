"""Compare the Chinese catalogue with the strings in the source.

Prints the untranslated strings of the given files or folders (default: all) as JSON. With
--prune, drops the entries that the source no longer uses.
"""

import argparse
import ast
import json
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CATALOGUE = ROOT / "i18n" / "zh_CN.json"
SOURCE = [ROOT / name for name in ("plugin.py", "algorithms", "desktop", "processing", "scripts")]


def marked_strings(paths: Iterable[Path] = SOURCE) -> list[str]:
    """Every literal that is passed to `tr` or `mark`, in the order of the source."""
    found = []
    for path in paths:
        for file in sorted(path.rglob("*.py")) if path.is_dir() else [path]:
            for node in ast.walk(ast.parse(file.read_bytes())):
                match node:
                    case ast.Call(ast.Name("tr" | "mark"), [ast.Constant(str(text)), *_]):
                        found.append(text)
    return list(dict.fromkeys(found))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=SOURCE)
    parser.add_argument("--prune", action="store_true")
    options = parser.parse_args()
    catalogue = json.loads(CATALOGUE.read_bytes())
    if options.prune:
        kept = {text: catalogue[text] for text in sorted(marked_strings()) if text in catalogue}
        CATALOGUE.write_text(json.dumps(kept, indent=0, ensure_ascii=False) + "\n", "utf-8")
    missing = {text: "" for text in marked_strings(options.paths) if not catalogue.get(text)}
    print(json.dumps(missing, indent=0, ensure_ascii=False))


if __name__ == "__main__":
    main()
