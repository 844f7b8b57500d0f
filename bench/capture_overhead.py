#!/usr/bin/env python3
"""The time that `cltune capture` adds to a launch that it does not capture. Build the target bench_launches first."""

import statistics
import subprocess
import tempfile

from harness import argument_parser


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()
    program = arguments.cltune.parent / "bench_launches"
    lines: dict[bool, list[list[str]]] = {False: [], True: []}
    for _ in range(arguments.rounds):
        for captured, printed in lines.items():
            with tempfile.TemporaryDirectory() as folder:
                command = [arguments.cltune, "capture", "-o", folder, "--", program] if captured else [program]
                done = subprocess.run(command, capture_output=True, text=True, check=True)
                if captured and "verified" not in done.stderr:
                    raise RuntimeError(f"the layer did not capture the kernel:\n{done.stderr}")
                printed.append(done.stdout.split(maxsplit=2))
    print(lines[False][0][2].strip())
    for column, title in enumerate(("setting arguments and enqueueing", "until the launches have ended")):
        alone, under = (statistics.median(float(line[column]) for line in lines[key]) for key in (False, True))
        print(f"{title}: {alone:.2f} us alone, {under:.2f} us under capture, {under - alone:+.2f} us")


if __name__ == "__main__":
    main()
