"""Tunes the spaces of docs/recipes.md on an NVIDIA GPU, and times the nearest PyTorch operation beside each."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import torch
from harness import SPACES, argument_parser, cltune, describe, isolated, spell
from torch_timing import torch_ms

Operation = Callable[[], object]


def convolution(w: int, h: int, radius: int) -> Operation:
    """conv2d, which pads with zeros rather than with the edge."""
    picture = torch.rand(1, 1, h, w, device="cuda")
    weights = torch.rand(1, 1, 2 * radius + 1, 2 * radius + 1, device="cuda")
    return lambda: torch.nn.functional.conv2d(picture, weights, padding=radius)


def heat(n: int, steps: int) -> Operation:
    """One conv2d with a five-point filter for each time step."""
    plate = torch.rand(1, 1, n, n, device="cuda")
    weights = 0.2 * torch.tensor([[[[0, 1, 0], [1, 1, 1], [0, 1, 0]]]], device="cuda")

    def run() -> None:
        now = plate
        for _ in range(steps):
            now = torch.nn.functional.conv2d(now, weights, padding=1)

    return run


def sort(n: int) -> Operation:
    """torch.sort, which also gives the keys' indices."""
    keys = torch.randint(-(2**31), 2**31 - 1, (n,), dtype=torch.int32, device="cuda")
    return lambda: torch.sort(keys)


def spmv(n: int) -> Operation:
    """cuSPARSE's product in CSR, for a matrix of the space's shape."""
    starts = torch.zeros(n + 1, dtype=torch.int32, device="cuda")
    starts[1:] = (8 + torch.arange(n, device="cuda") % 17).cumsum(0)
    entries = int(starts[-1])
    columns = (torch.arange(entries, device="cuda") // 16 + torch.randint(-500, 501, (entries,), device="cuda")) % n
    matrix = torch.sparse_csr_tensor(starts, columns.int(), torch.rand(entries, device="cuda"), (n, n))
    x = torch.rand(n, device="cuda")
    return lambda: torch.mv(matrix, x)


CASES: dict[str, tuple[Callable[..., Operation], dict[str, int]]] = {
    "convolution": (convolution, {"w": 4096, "h": 4096, "radius": 3}),
    "heat": (heat, {"n": 2048, "steps": 1000}),
    "sort": (sort, {"n": 2**24}),
    "spmv": (spmv, {"n": 2**22}),
}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("spaces", nargs="*", default=list(CASES))
    arguments = parser.parse_args()
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    for name in arguments.spaces:
        peer, sizes = CASES[name]
        with tempfile.TemporaryDirectory() as folder:
            space = SPACES / f"{name}.json"
            run = cltune(arguments.cltune, isolated(Path(folder)), "run", space, "--set", ",".join(spell(sizes)))
        best = run.output["best"]
        print(f"{name} on {run.output['device']}: {describe(run)}\n  {' '.join(spell(best['parameters']))}", flush=True)
        ms, peer_ms = best["time_ms"], torch_ms(peer(**sizes))
        print(f"  {ms:.4f} ms, {best['speed_up']:.2f}x its default; PyTorch {peer_ms:.4f} ms, {peer_ms / ms:.2f}x")
        torch.cuda.empty_cache()


if __name__ == "__main__":
    main()
