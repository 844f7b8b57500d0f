"""How soon the HTML report of very many results is usable, and how quickly its controls answer.

The results are made up, and reach the database through `cltune import`. Each load is in a new headless Chromium, and
counts from the start of navigation to the first frame that holds every section and chart. Beside that is
the CPU time of the page's thread, which a busy machine changes less. It needs Selenium: use Debian's /usr/bin/python3.
"""

import importlib
import itertools
import json
import math
import random
import shutil
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

from harness import argument_parser, cltune, isolated

# Each is timed until the frame after it has been drawn.
ACTIONS = {
    "sort": "document.querySelector('#sort-6').click()",
    "filter": "type('#filter', 'p0>=16 p1=2..64 p2!=4', 'input')",
    "heat map": "type('#map-split', 'p2', 'change')",
}

TIMED = """
const done = arguments[0];
const type = (selector, value, event) => {
  const control = document.querySelector(selector);
  control.value = value;
  control.dispatchEvent(new Event(event));
};
const start = performance.now();
%s;
requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
"""

# Runs before the page's own scripts, so that the driver's delays do not count.
WATCH = """
window.usable = new Promise((done) => {
  const look = () => (document.querySelector('#progress svg') && document.querySelector('#shown')
    ? setTimeout(() => done(performance.now())) : requestAnimationFrame(look));
  look();
});
"""


def made_up_cache(count: int, parameters: int) -> dict[str, Any]:
    """A Kernel Tuner cache in which five parameters span a grid, the rest are random, and a tenth of the rows fail."""
    generator = random.Random(0)
    names = [f"p{k}" for k in range(parameters)]
    values = [2**k for k in range(math.ceil(count**0.2 - 1e-9))]
    points = list(itertools.islice(itertools.product(values, repeat=5), count))
    generator.shuffle(points)
    rows: dict[str, Any] = {}
    for point in points:
        whole = [*point, *generator.choices(values[:4], k=parameters - 5)]
        distance = sum(abs(math.log2(value) - 3) / rank for rank, value in enumerate(whole, 1))
        time_ms = math.exp(0.3 * distance + generator.gauss(0, 0.05))
        outcome = "CompilationFailedConfig" if point[0] == values[-1] else time_ms
        rows[",".join(map(str, whole))] = {**dict(zip(names, whole, strict=True)), "time": outcome}
    header = {"device_name": "Made up", "kernel_name": "large", "problem_size": [1], "tune_params_keys": names}
    return {**header, "tune_params": dict.fromkeys(names, values), "cache": rows}


def visit(page: Path) -> dict[str, float]:
    """Milliseconds for the load and for each action."""
    webdriver = importlib.import_module("selenium.webdriver")  # By name, since Debian's has no types for mypy.
    options = webdriver.ChromeOptions()
    for flag in ("headless=new", "no-sandbox", "disable-gpu", "disable-dev-shm-usage", "window-size=1280,900"):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    service = webdriver.chrome.service.Service(shutil.which("chromedriver") or "chromedriver")
    with webdriver.Chrome(service=service, options=options) as browser:
        time.sleep(3)  # The browser is still starting its helper processes.
        browser.execute_cdp_cmd("Performance.enable", {"timeDomain": "threadTicks"})
        browser.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": WATCH})
        browser.get(page.as_uri())
        times = {"usable": browser.execute_async_script("window.usable.then(arguments[0])")}
        metrics = browser.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
        times["its CPU"] = 1000 * next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")
        return times | {name: browser.execute_async_script(TIMED % action) for name, action in ACTIONS.items()}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--results", type=int, default=100_000)
    parser.add_argument("--parameters", type=int, default=10, help="5 or more")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        environment = isolated(folder)
        (folder / "cache.json").write_text(json.dumps(made_up_cache(arguments.results, arguments.parameters)))
        cltune(arguments.cltune, environment, "import", folder / "cache.json")
        written = cltune(arguments.cltune, environment, "report", "large", "-o", folder / "large.html")
        megabytes = written.output["bytes"] / 1e6
        print(f"{written.output['results']:,} results: {megabytes:.1f} MB, written in {written.seconds:.2f} s")
        visits = [visit(folder / "large.html") for _ in range(arguments.repeats)]
    for name in visits[0]:
        times = [times[name] for times in visits]
        print(f"{name:10} median {statistics.median(times):5.0f} ms, from {min(times):.0f} to {max(times):.0f}")


if __name__ == "__main__":
    main()
