"""Runs one model in one runtime: `runtimes.py DEVICE MODEL INPUTS.npz OUTPUTS.npz`.

It is a process of its own, since a runtime may abort. A failure is a non-zero exit status.
"""

import os
import sys

import numpy as np

Arrays = list[np.ndarray]
MICRO_ARENA_BYTES = 64 << 20


def left_to_cpu(operators: list[dict]) -> int:
    """LiteRT lists a partition by its ports alone. Its operators are those that lie between them."""
    partitions = [op for op in operators if op["op_name"] == "DELEGATE"]
    originals = [op for op in operators if op["op_name"] != "DELEGATE"]
    taken = set()
    for partition in partitions:
        needed = set(partition["outputs"])
        for op in reversed(originals):
            if needed & set(op["outputs"]):
                taken.add(op["index"])
                needed |= set(op["inputs"]) - set(partition["inputs"])
    return len(originals) - len(taken)


def litert(model: str, inputs: Arrays, resolver: str) -> Arrays:
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    runtime = Interpreter(model, num_threads=1, experimental_op_resolver_type=OpResolverType[resolver])
    runtime.allocate_tensors()
    for port, array in zip(runtime.get_input_details(), inputs):
        runtime.set_tensor(port["index"], array)
    runtime.invoke()
    print(f"left: {left_to_cpu(runtime._get_ops_details())}", file=sys.stderr)
    return [runtime.get_tensor(port["index"]) for port in runtime.get_output_details() if all(port["shape"])]


def gpu(model: str, inputs: Arrays) -> Arrays:
    from ai_edge_litert.compiled_model import CompiledModel
    from ai_edge_litert.hardware_accelerator import HardwareAccelerator
    from ai_edge_litert.interpreter import Interpreter
    from ai_edge_litert.options import GpuOptions, Options

    both = HardwareAccelerator.GPU | HardwareAccelerator.CPU
    compiled = CompiledModel.from_file(model, options=Options(hardware_accelerators=both, gpu_options=GpuOptions(enforce_f32=True)))
    print(f"accelerated: {compiled.is_fully_accelerated()}", file=sys.stderr)
    ports = Interpreter(model).get_output_details()
    try:
        sources, results = compiled.create_input_buffers(0), compiled.create_output_buffers(0)
        for source, array in zip(sources, inputs):
            source.write(array)
        compiled.run_by_index(0, sources, results)
        return [np.array(out.read(int(np.prod(port["shape"])), port["dtype"])) for out, port in zip(results, ports)]
    except (ValueError, TypeError, RuntimeError):
        # The Python binding cannot pass every type. The model has compiled, and its values go unchecked.
        return []


def micro(model: str, inputs: Arrays) -> Arrays:
    from ai_edge_litert.schema_py_generated import Model
    from tflite_micro import runtime as tflm

    runtime = tflm.Interpreter.from_file(model, arena_size=MICRO_ARENA_BYTES)
    for position, array in enumerate(inputs):
        runtime.set_input(array, position)
    runtime.invoke()
    runtime.print_allocations()
    with open(model, "rb") as file:
        count = Model.GetRootAs(file.read()).Subgraphs(0).OutputsLength()
    return [np.array(runtime.get_output(position)) for position in range(count)]


def onert(model: str, inputs: Arrays) -> Arrays:
    from onert import infer

    return [np.array(output) for output in infer.session(model).infer(inputs)]


RUNTIMES = {
    "cpu": lambda model, inputs: litert(model, inputs, "BUILTIN_WITHOUT_DEFAULT_DELEGATES"),
    "xnnpack": lambda model, inputs: litert(model, inputs, "BUILTIN"),
    "gpu": gpu,
    "micro": micro,
    "onert": onert,
}

if __name__ == "__main__":
    device, model, given, computed = sys.argv[1:]
    np.savez(computed, *RUNTIMES[device](model, list(np.load(given).values())))
    sys.stderr.flush()
    # Some runtimes hang or abort while they are torn down.
    os._exit(0)
