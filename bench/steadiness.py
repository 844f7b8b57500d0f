"""Shows that a long run keeps its pace and its memory, and that building ahead does not disturb the timings."""

import json
import statistics
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness import ROOT, SPACES, argument_parser, cltune, isolated

CONFIGURATIONS_PER_BUILD = 10


def write_space(folder: Path, builds: int, launches: int) -> Path:
    """Copies of one saxpy configuration. BUILD forces a build, and `launch` adds idle groups, so none are twins."""
    space: dict[str, Any] = json.loads((SPACES / "saxpy.json").read_text())
    del space["default"], space["check_at"]
    space["source"] = [str(ROOT / "kernels/saxpy.cl"), "marker.cl"]
    space["parameters"] = {"BUILD": list(range(builds)), "launch": list(range(launches)), "local_size": [256]}
    space["variables"] = {"alpha": 2.5, "items": "n // 4 + 256 * launch"}
    space["defines"] = {"PATTERN": "'coalesced'", "VECTOR": 4, "WORK": 1, "BUILD": "BUILD"}
    (folder / "marker.cl").write_text("kernel void marker(global int* out) { *out = BUILD; }\n")
    (folder / "space.json").write_text(json.dumps(space))
    return folder / "space.json"


def resident_mib(process: int) -> float:
    return int(Path(f"/proc/{process}/statm").read_text().split()[1]) * 4096 / 2**20


def watch(program: Path, folder: Path, count: int) -> str:
    """Runs `count` configurations, and samples the memory of the coordinator and of each worker meanwhile."""
    space = write_space(folder, count // CONFIGURATIONS_PER_BUILD, CONFIGURATIONS_PER_BUILD)
    memory: dict[int, list[float]] = {}
    start = time.perf_counter()
    command = [str(program), "run", str(space), "--strategy", "exhaustive", "--quiet"]
    with subprocess.Popen(command, env=isolated(folder), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        while run.poll() is None:
            with suppress(OSError):  # A process may end at any moment.
                lists = [path.read_text() for path in Path(f"/proc/{run.pid}/task").glob("*/children")]
                for process in [run.pid, *map(int, " ".join(lists).split())]:
                    if size := resident_mib(process):  # One that is ending has none.
                        memory.setdefault(process, []).append(size)
            time.sleep(0.02)
    seconds = time.perf_counter() - start
    if run.returncode != 0:
        raise RuntimeError(f"{' '.join(command)} ended with {run.returncode}")

    def course(samples: list[float]) -> str:
        return " ".join(f"{samples[len(samples) * tenth // 10]:.0f}" for tenth in (3, 5, 7, 9))

    coordinator, measurer, *builders = memory.values()
    text = f"{count:6} configurations: {seconds:6.2f} s, {1000 * seconds / count:6.2f} ms each. "
    text += f"MiB at 30, 50, 70 and 90% of its life: coordinator {course(coordinator)}; measuring {course(measurer)}"
    return text + (f"; longest-lived builder {course(max(builders, key=len))}" if builders else "")


def disturbance(program: Path, folder: Path, count: int) -> None:
    space, environment = write_space(folder, count, 1), isolated(folder)
    for label, database in (("while builders work", "first.db"), ("with every build cached", "second.db")):
        cltune(program, environment, "run", space, "--db", folder / database)
        rows = cltune(program, environment, "results", space, "--db", folder / database).output
        times = [1000 * row["time_ms"] for row in rows if row["place"] is None]
        cuts = statistics.quantiles(times, n=100)
        print(f"{label:24} median {cuts[49]:.2f} us, 5% {cuts[4]:.2f}, 95% {cuts[94]:.2f}, slowest {max(times):.2f}")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--count", type=int, default=400, help="configurations of the shorter run")
    parser.add_argument("--pairs", type=int, default=4, help="of runs with and without builders at work")
    arguments = parser.parse_args()
    for count in (arguments.count, 10 * arguments.count):
        with tempfile.TemporaryDirectory() as folder:
            print(watch(arguments.cltune, Path(folder), count), flush=True)
    for _ in range(arguments.pairs):
        with tempfile.TemporaryDirectory() as folder:
            disturbance(arguments.cltune, Path(folder), arguments.count)


if __name__ == "__main__":
    main()
