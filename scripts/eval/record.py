"""Records what LiteRT computes for the models in `src/exec/tests/recorded.txt`.

Add a model to that file, install `scripts/schema/requirements.txt`, and run this one.
"""

import subprocess
import tempfile
from pathlib import Path

from ai_edge_litert.interpreter import Interpreter, OpResolverType

ROOT = Path(__file__).resolve().parents[2]
TABLE = ROOT / "src" / "exec" / "tests" / "recorded.txt"
RESULT = "  => "


def is_model(line: str) -> bool:
    return bool(line) and not line.startswith("#")


def results(model: Path) -> list[str]:
    """A line for each output: its shape, then its stored numbers."""
    kernels = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = Interpreter(str(model), experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    interpreter.invoke()
    outputs = [interpreter.get_tensor(output["index"]) for output in interpreter.get_output_details()]
    return [
        f"{RESULT}{list(output.shape)} " + " ".join(f"{float(value):.7g}" for value in output.flat)
        for output in outputs
    ]


def main() -> None:
    lines = [line for line in TABLE.read_text().splitlines() if not line.startswith(RESULT)]
    with tempfile.TemporaryDirectory() as folder:
        texts = {at: Path(folder, f"{at}.graph") for at, line in enumerate(lines) if is_model(line)}
        for at, path in texts.items():
            path.write_text(lines[at])
        assemble = ["cargo", "run", "--quiet", "--example", "assemble", "--", *texts.values(), folder]
        subprocess.run(assemble, cwd=ROOT, check=True)
        for at, path in texts.items():
            try:
                lines[at] = "\n".join([lines[at], *results(path.with_suffix(".tflite"))])
            except (RuntimeError, ValueError) as error:
                raise SystemExit(f"LiteRT cannot run `{lines[at]}`: {error}") from error
    TABLE.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
