"""Seeded command lines, whose reports and output files are pinned in results.json."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np

from tests.golden import adapter

FIXTURES = Path(__file__).parent / "format-1"
TIMED_KEYS = ("seconds", "updates_per_second")
_SAMPLE_SIZE = 12
_TRAIN = "train digits --count 60 --seed 3 --threads 1 --out out.spindream"
COMMAND_LINES = [
    "exact star",
    *(
        f"run three-atoms --sweeps 200 --seed 1 --temperature 60 --threads 1 --sampler {sampler}"
        for sampler in ("gibbs", "metropolis", "wolff", "swendsen-wang", "tempering")
    ),
    "run lattice.spindream --sweeps 30 --sampler gibbs --threads 1 --out out.npy",
    "run tempering.spindream --sweeps 30 --sampler tempering --threads 1 --out out.npy",
    "anneal star --seconds 0.01 --seed 1 --threads 1",
    "scan star --temperatures 50:100:2 --sweeps 100 --sampler gibbs --seed 1 --out out.csv",
    "recall hopfield-hebb --seed 1 --out out.npy",
    "learn boltzmann.spindream --updates 3 --out out.spindream",
    "learn perceptron --updates 9 --seed 1",
    "learn playground.spindream --updates 9 --out out.spindream",
    "learn landscape --updates 9 --seed 1",
    f"{_TRAIN} --hidden 6 --epochs 2 --batch 20 --method cd --rate 0.05",
    f"{_TRAIN} --model dbn --hidden 6,5 --epochs 1",
    f"{_TRAIN} --model autoencoder --hidden 6,2 --epochs 1",
    *(
        f"train {name}.spindream --resume --threads 1 --out {name}.spindream"
        for name in ("rbm-training", "deep-layer", "deep-up-down", "deep-backpropagation", "deep-unroll")
    ),
    "likelihood rbm-training.spindream rbm-training.spindream --seed 1",
    "dream rbm-training.spindream --frames 2 --plain --out out.npy",
    "dream deep-imagining.spindream --frames 2 --out out.npy",
    "complete rbm-training.spindream digits --count 2 --hide left --seed 1 --threads 1 --out out.npy",
    "reconstruct deep-unroll.spindream digits --count 2 --out out.npy",
    "encode deep-unroll.spindream digits --count 2 --out out.csv",
    "classify deep-backpropagation.spindream digits --count 4 --out out.csv",
    "anomalies deep-backpropagation.spindream digits --count 4 --out out.csv",
    "convert faces --count 2 --size 8x8 --seed 1 --out out.npz",
]


def run_command_line(line):
    """Run it in the working directory. Returns its report, and a summary of each array that it wrote."""
    arguments = line.split()
    for argument in arguments:
        if (FIXTURES / argument).is_file():
            shutil.copyfile(FIXTURES / argument, argument)
    result = {
        key: None if key in TIMED_KEYS else value for key, value in adapter.get_report(*arguments).items()
    }
    if "--out" in arguments:
        arrays = _load_arrays(Path(arguments[arguments.index("--out") + 1]))
        result["output"] = {name: _summarize_array(array) for name, array in arrays.items()}
    return json.loads(json.dumps(result))


def _load_arrays(path):
    if path.suffix == ".csv":
        header, *rows = csv.reader(path.read_text("utf-8-sig").splitlines())
        return dict(zip(header, np.array(rows, float).T, strict=True))
    if path.suffix == ".npy":
        return {"array": np.load(path)}
    if path.suffix == ".npz":
        return dict(np.load(path))
    adapter.get_report("export", path, "--out", "exported.npz")
    return {name: array for name, array in np.load("exported.npz").items() if "weights" in name}


def _summarize_array(array):
    """The shape, evenly spaced elements, and for numbers the mean magnitude."""
    summary = {"shape": array.shape, "sample": array.ravel()[:: array.size // _SAMPLE_SIZE + 1].tolist()}
    return summary if array.dtype.kind == "U" else summary | {"mean_magnitude": float(np.abs(array).mean())}
