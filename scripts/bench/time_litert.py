"""time_litert.py MODEL RUNS: times LiteRT's own kernels on one thread, as `fuselens run --repeat` times ours."""

import json
import statistics
import sys
import time

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType


def seeded(detail: dict, random: np.random.Generator) -> np.ndarray:
    dtype, shape = np.dtype(detail["dtype"]), detail["shape"]
    if dtype.kind == "f":
        return random.uniform(-1, 1, shape).astype(dtype)
    if detail["quantization"][0]:
        return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    # Plain integers may be indices.
    return random.integers(0, 2, shape).astype(dtype)


def main(model: str, runs: int) -> None:
    kernels = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = Interpreter(model, num_threads=1, experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    random, details = np.random.default_rng(0), interpreter.get_input_details()
    inputs = [(detail["index"], seeded(detail, random)) for detail in details]
    times = []
    for _ in range(runs):
        for index, values in inputs:
            interpreter.set_tensor(index, values)
        start = time.perf_counter()
        interpreter.invoke()
        times.append(1000 * (time.perf_counter() - start))
    # The first run packs the weights.
    print(json.dumps({"median_ms": statistics.median(times[1:]), "shapes": [d["shape"].tolist() for d in details]}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
