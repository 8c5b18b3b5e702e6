"""Compares how long models take in LiteRT with XNNPACK: `python scripts/devices/speed.py A.tflite B.tflite...`.

The models take turns on one thread, and processor time is counted, so other work on the machine matters little.
Each ratio is a model's time over the first model's in the same round. Install `requirements.txt` beside this file first.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from record import seeded_inputs

# A turn lasts about this long, which is far more than the clock's step.
TURN_SECONDS = 0.01


def load(model: Path) -> Interpreter:
    runtime = Interpreter(str(model), num_threads=1)
    runtime.allocate_tensors()
    return runtime


def seconds_a_run(runtime: Interpreter, inputs: list[np.ndarray], runs: int) -> float:
    # A run may overwrite its inputs, and the first one refills the caches.
    for port, array in zip(runtime.get_input_details(), inputs):
        runtime.set_tensor(port["index"], array)
    runtime.invoke()
    start = time.process_time()
    for _ in range(runs):
        runtime.invoke()
    return (time.process_time() - start) / runs


def compare(models: list[Path], rounds: int) -> None:
    runtimes, inputs = [load(model) for model in models], seeded_inputs(models[0])
    runs = max(1, round(TURN_SECONDS / seconds_a_run(runtimes[0], inputs, 3)))
    times = np.array([[seconds_a_run(runtime, inputs, runs) for runtime in runtimes] for _ in range(rounds)])
    for model, own in zip(models, times.T):
        low, ratio, high = np.percentile(own / times[:, 0], [25, 50, 75])
        print(f"{np.median(own) * 1e6:10.1f} µs  ratio {ratio:.2f} (quartiles {low:.2f} to {high:.2f})  {model}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="+", type=Path, help="files with the same inputs")
    parser.add_argument("--rounds", type=int, default=40)
    arguments = parser.parse_args()
    compare(arguments.models, arguments.rounds)
