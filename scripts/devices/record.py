"""Records what each runtime makes of the models in `src/devices/DEVICE/recorded.txt`.

    python scripts/devices/record.py [--all] [--old FOLDER] DEVICE...

Install `requirements.txt` beside this file first, and Chromium, whose software Vulkan driver stands in for a GPU.
Only models without a verdict are asked about, unless `--all` is given, as after raising a version for a new release.
`--old` is a folder that holds the oldest LiteRT: `pip install --no-deps --target FOLDER ai-edge-litert==1.4.0`.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
VERDICT = "  => "
# A result is wrong if it is off by this share of the largest value, or of an 8-bit type's range.
TOLERANCE = 0.05
TYPE_NAMES = {code: name.lower() for name, code in vars(schema.TensorType).items() if name.isupper()}


def seeded_inputs(model: Path) -> list[np.ndarray]:
    # Circle's tables begin as TFLite's do.
    graph, random = schema.Model.GetRootAs(model.read_bytes()).Subgraphs(0), np.random.default_rng(1)
    arrays = []
    for tensor in (graph.Tensors(graph.Inputs(at)) for at in range(graph.InputsLength())):
        shape, dtype = [tensor.Shape(at) for at in range(tensor.ShapeLength())], np.dtype(TYPE_NAMES[tensor.Type()])
        is_quantized = tensor.Quantization() and tensor.Quantization().ScaleLength()
        if dtype.kind in "fc":
            arrays.append(np.asarray(random.uniform(-3, 3, shape), dtype))
        else:
            low, high = (np.iinfo(dtype).min, np.iinfo(dtype).max) if is_quantized else (0, 2)
            arrays.append(np.asarray(random.integers(low, high, shape), dtype))
    return arrays


def run(device: str, model: Path, environment: dict[str, str]) -> tuple[list[np.ndarray] | None, str]:
    """The outputs, or None if the runtime fails, and its log."""
    outputs = model.with_suffix(".outputs.npz")
    command = [sys.executable, "-B", HERE / "runtimes.py", device, model, model.with_suffix(".npz"), outputs]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, errors="replace")
    return None if done.returncode else list(np.load(outputs).values()), done.stderr


def differs(found: np.ndarray, truth: np.ndarray) -> bool:
    if found.size != truth.size:
        return True
    is_narrow = truth.dtype in (np.int8, np.uint8)
    found, truth = (array.ravel().astype(complex) for array in (found, truth))
    found, truth = found[abs(truth) < 1e30], truth[abs(truth) < 1e30]
    return not np.all(abs(found - truth) <= TOLERANCE * (255 if is_narrow else abs(truth).max(initial=1e-6)))


def verdict(device: str, model: Path, truth: list[np.ndarray] | None, environment: dict[str, str]) -> str:
    outputs, log = run(device, model, environment)
    if device == "gpu" and outputs is not None and "Selected adapter" not in log:
        sys.exit("The GPU delegate found no adapter.")
    if outputs is None:
        return "fails"
    text = "whole"
    if any(map(differs, outputs, truth or [])):
        text = "wrong"
    elif device == "xnnpack" and (left := re.search(r"^left: ([1-9]\d*)", log, re.M)):
        text = f"left {left[1]}"
    # LiteRT also calls a model accelerated if XNNPACK takes all that the GPU leaves.
    elif "accelerated: False" in log or "operations will run on the CPU" in log:
        left = re.search(r"(\d+) operations will run on the CPU", log)
        every = schema.Model.GetRootAs(model.read_bytes()).Subgraphs(0).OperatorsLength()
        text = f"left {left[1] if left else every}"
    sizes = dict(re.findall(r"Arena allocation (\w+) (\d+)", log))
    return f"{text}, head {sizes['head']}, total {sizes['total']}" if sizes else text


def verdicts(device: str, model: Path, old: Path | None) -> list[str]:
    np.savez(model.with_suffix(".npz"), *seeded_inputs(model))
    truth = run("cpu", model, {})[0] if model.suffix == ".tflite" else None
    found = [verdict(device, model, truth, software_gpu(model.parent) if device == "gpu" else {})]
    if old and device in ("cpu", "xnnpack") and found == ["whole"]:
        if (older := verdict(device, model, truth, {"PYTHONPATH": str(old)})) != "whole":
            found.append(f"1.4.0: {older}")
    return found


def software_gpu(folder: Path) -> dict[str, str]:
    chromium = Path(os.environ.get("CHROMIUM_LIBRARIES", "/usr/lib/chromium"))
    shutil.copy(chromium / "libvulkan.so.1", folder)
    return {"VK_ICD_FILENAMES": str(chromium / "vk_swiftshader_icd.json"), "LD_LIBRARY_PATH": str(folder)}


def record(device: str, is_all: bool, old: Path | None) -> None:
    table = ROOT / "src" / "devices" / device / "recorded.txt"
    lines = [line for line in table.read_text().splitlines() if not (is_all and line.startswith(VERDICT))]
    followers = [*lines[1:], ""]
    is_model = [bool(line) and not line.startswith(("#", VERDICT)) for line in lines]
    wanted = [at for at, follower in enumerate(followers) if is_model[at] and not follower.startswith(VERDICT)]
    with tempfile.TemporaryDirectory() as folder:
        texts = [Path(folder, f"{at}.graph") for at in wanted]
        for at, text in zip(wanted, texts):
            text.write_text(lines[at])
        subprocess.run(["cargo", "run", "--quiet", "--example", "assemble", "--", *texts, folder], cwd=ROOT, check=True)
        for at, text in zip(wanted, texts):
            model = next(path for ending in (".tflite", ".circle") if (path := text.with_suffix(ending)).exists())
            lines[at] = f"\n{VERDICT}".join([lines[at], *verdicts(device, model, old)])
    table.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("devices", nargs="+", choices=["cpu", "xnnpack", "gpu", "micro", "onert"])
    parser.add_argument("--all", action="store_true", help="record every verdict again")
    parser.add_argument("--old", type=Path, metavar="FOLDER", help="also ask the LiteRT in this folder")
    arguments = parser.parse_args()
    for name in arguments.devices:
        record(name, arguments.all, arguments.old)
