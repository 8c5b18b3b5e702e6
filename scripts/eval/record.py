"""Records what LiteRT's reference kernels compute for the models in `src/exec/tests/recorded/`.

Add a model to a table there, install `scripts/schema/requirements.txt`, and run this with the table's path.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

ROOT = Path(__file__).resolve().parents[2]
RESULT = "  => "


def is_model(line: str) -> bool:
    return bool(line) and not line.startswith("#")


def describe(values: np.ndarray) -> str:
    """The type, the shape and the stored numbers. A complex number is two of them."""
    flat = values.reshape(-1).view(values.real.dtype)
    numbers = (f"{float(value):.8g}" if flat.dtype.kind == "f" else str(int(value)) for value in flat)
    return " ".join([f"{values.dtype.name.upper()}{list(values.shape)}", *numbers])


def results(model: Path) -> list[str]:
    interpreter = Interpreter(str(model), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    interpreter.allocate_tensors()
    interpreter.invoke()

    def value(output: dict) -> np.ndarray:
        # LiteRT has no data to hand out for an empty tensor.
        is_empty = 0 in output["shape"]
        return np.zeros(output["shape"], output["dtype"]) if is_empty else interpreter.get_tensor(output["index"])

    return [RESULT + describe(value(output)) for output in interpreter.get_output_details()]


def micro_results(model: Path) -> list[str]:
    """For the forms that only TFLite Micro has a kernel for. It needs the `tflite-micro` package."""
    from tflite_micro import runtime

    interpreter = runtime.Interpreter.from_file(str(model), arena_size=1 << 20)
    interpreter.invoke()
    count = model.with_suffix(".graph").read_text().rpartition("out ")[2].count(",") + 1
    return [RESULT + describe(interpreter.get_output(at)) for at in range(count)]


def record(table: Path) -> None:
    lines = [line for line in table.read_text().splitlines() if not line.startswith(RESULT)]
    run = micro_results if table.stem == "micro" else results
    with tempfile.TemporaryDirectory() as folder:
        texts = {at: Path(folder, f"{at}.graph") for at, line in enumerate(lines) if is_model(line)}
        for at, path in texts.items():
            path.write_text(lines[at])
        assemble = ["cargo", "run", "--quiet", "--example", "assemble", "--", *texts.values(), folder]
        subprocess.run(assemble, cwd=ROOT, check=True)
        for at, path in texts.items():
            try:
                lines[at] = "\n".join([lines[at], *run(path.with_suffix(".tflite"))])
            except (RuntimeError, ValueError) as error:
                raise SystemExit(f"LiteRT cannot run `{lines[at]}`: {error}") from error
    table.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        record(Path(name))
