"""Counts how often the true best of 24 configurations, 3% apart, wins on a device whose speed drifts.

The tests' driver stub makes the times up, so this needs PoCL and the build of the tests. tests/drifting_speed.hpp
defines the kinds of drift.
"""

import json
import tempfile
from pathlib import Path

from harness import ROOT, argument_parser, cltune, isolated

CASES = ROOT / "tests" / "system" / "cases"


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("kinds", nargs="*", default=["slow_start", "steps", "wave", "stalls"])
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--stub", type=Path, default=ROOT / "build" / "tests" / "system" / "libdriver_stub.so")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        space = json.loads((CASES / "affine.json").read_text())
        space |= {"source": str(CASES / "affine.cl"), "parameters": {"variant": ["right"], "id": "range(24)"}}
        (folder / "space.json").write_text(json.dumps(space))
        stub = {"LD_PRELOAD": str(arguments.stub.resolve()), "STUB_LOG": "/dev/null"}
        for kind in arguments.kinds:
            won = disturbed = 0
            for seed in range(arguments.first_seed, arguments.first_seed + arguments.runs):
                environment = isolated(folder) | stub | {"STUB_FAULT": f"drift_{kind}", "STUB_SEED": str(seed)}
                flags = ["--cache", "warm", "--seed", seed, "--db", folder / f"{kind}-{seed}.db"]
                output = cltune(arguments.cltune, environment, "run", folder / "space.json", *flags).output
                won += output["best"]["parameters"]["id"] == seed % 24
                disturbed += not output.get("steadiness", {"steady": True})["steady"]
            print(f"{kind:11} the true best won {won} of {arguments.runs}; {disturbed} said disturbed", flush=True)


if __name__ == "__main__":
    main()
