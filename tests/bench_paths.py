"""Fails if a benchmark names a file of the checkout that is gone. No other test runs the benchmarks."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = {"ROOT": ROOT, "SPACES": ROOT / "search_spaces"}

named = [
    (script.name, FOLDERS[folder].joinpath(*re.findall(r'"(.+?)"', parts)))
    for script in sorted((ROOT / "bench").glob("*.py"))
    for folder, parts in re.findall(r'\b(ROOT|SPACES)((?: / "[^"]+")+)', script.read_text())
    if not parts.startswith(' / "build"')
]
gone = [f"{script}: {path}" for script, path in named if not path.exists()]
sys.exit("\n".join(gone) or (0 if named else "no path was found"))
