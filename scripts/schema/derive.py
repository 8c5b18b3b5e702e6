"""Derives `src/schema/generated/` from the formats' official Python bindings.

For a new format release, raise the versions in requirements.txt, install them, and run this file.
"""

import inspect
import re
from pathlib import Path
from types import ModuleType

from ai_edge_litert import schema_py_generated as tflite
from circle_schema import circle

OUT = Path(__file__).resolve().parents[2] / "src" / "schema" / "generated"
NOTICE = "Written by scripts/schema/derive.py. Do not edit."

SCALARS = {
    "Bool": "bool", "Int8": "i8", "Uint8": "u8", "Int16": "i16", "Uint16": "u16", "Int32": "i32",
    "Uint32": "u32", "Int64": "i64", "Uint64": "u64", "Float32": "f32",
}

# The bindings type every enum field as a plain integer. Keys are `field` or `Table.field`.
ENUM_FIELDS = {
    "ActivationFunctionType": "fused_activation_function",
    "BuiltinOperator": "builtin_code",
    "CombinerType": "combiner",
    "CompressionType": "compression_type",
    "CustomOptionsFormat": "custom_options_format composite_attributes_format",
    "DimensionType": "DimensionMetadata.format",
    "FullyConnectedOptionsWeightsFormat": "weights_format",
    "LSHProjectionType": "LSHProjectionOptions.type",
    "LSTMKernelType": "kernel_type",
    "MirrorPadMode": "MirrorPadOptions.mode",
    "Padding": "padding",
    "ReduceWindowFunction": "reduce_function",
    "RngAlgorithm": "algorithm",
    "RoPEMode": "RoPEOptions.mode",
    "StablehloComparisonDirection": "comparison_direction",
    "StablehloComparisonType": "compare_type",
    "TensorType": "Tensor.type VariantSubType.type quantized_bias_type in_data_type out_data_type "
    "output_type out_type idx_out_type key_dtype value_dtype",
}
ENUM_OF = {field: enum for enum, fields in ENUM_FIELDS.items() for field in fields.split()}

# The bindings leave deprecated fields out, but files still fill them.
DEPRECATED = {
    "SignatureDef": {3: "deprecated_tag:text"},
    "ResizeBilinearOptions": {0: "new_height:i32", 1: "new_width:i32"},
    "ReduceWindowOptions": {0: "reduce_function:i32/ReduceWindowFunction"},
}
DEPRECATED_IN_CIRCLE = {"SubGraph": {5: "deprecated_data_format:i8"}}

# Records are converted by field name, so a field has one name in both formats.
RENAMED = {"adjoint_lhs": "adj_x", "adjoint_rhs": "adj_y"}

# Operators whose options table is not named after them.
OPTIONS = {
    "Conv3DOptions": "CONV_3D_TRANSPOSE",
    "L2NormOptions": "L2_NORMALIZATION",
    "MaximumMinimumOptions": "MAXIMUM MINIMUM",
    "Pool2DOptions": "AVERAGE_POOL_2D L2_POOL_2D MAX_POOL_2D",
    "RandomOptions": "RANDOM_STANDARD_NORMAL RANDOM_UNIFORM MULTINOMIAL",
    "ReducerOptions": "MEAN SUM REDUCE_PROD REDUCE_MAX REDUCE_MIN REDUCE_ANY REDUCE_ALL",
    "SequenceRNNOptions": "UNIDIRECTIONAL_SEQUENCE_RNN",
}


class Bindings:
    """One format's generated classes. TFLite keeps them in one module, Circle in one each."""

    def __init__(self, root: ModuleType) -> None:
        modules = [root] + [m for m in vars(root).values() if getattr(m, "__package__", "") == root.__name__]
        self.members = {
            name: member
            for module in modules
            for name, member in vars(module).items()
            if getattr(member, "__module__", None) == module.__name__
        }
        classes = {name: member for name, member in self.members.items() if inspect.isclass(member)}
        self.tables = sorted(name for name, member in classes.items() if hasattr(member, "GetRootAs"))
        self.enums = {
            name: {key: value for key, value in vars(member).items() if not key.startswith("_")}
            for name, member in sorted(classes.items())
            if not hasattr(member, "GetRootAs") and not hasattr(member, "Pack")
        }

    def code(self, name: str) -> str:
        return inspect.getsource(self.members[name])

    def fields(self, table: str) -> dict[int, str]:
        """Each slot's `name:type`. A union stands at its value's slot; its tag is in the one before."""
        found: dict[int, str] = {}
        for adder in [name for name in self.members if re.fullmatch(f"{table}Add[A-Z]\\w*", name)]:
            accessor = adder.removeprefix(f"{table}Add")
            stored, slot, default = re.search(r"Prepend(\w+)Slot\((\d+), .*, (\S+)\)", self.code(adder)).groups()
            name = re.sub(r"(?<!^)([A-Z]|(?<=Options)2)", r"_\1", accessor).lower()
            name = RENAMED.get(name, name)
            if stored in SCALARS:
                kind = SCALARS[stored]
                enum = ENUM_OF.get(f"{table}.{name}") or ENUM_OF.get(name)
                kind += f"/{enum}" if enum else ""
                kind += f"={default}" if float(default) else ""
            else:
                kind = self.reference(table, accessor)
            found[int(slot)] = f"{name}:{kind}"
        tags = [slot - 1 for slot, field in found.items() if ":union/" in field]
        return {slot: field for slot, field in found.items() if slot not in tags}

    def reference(self, table: str, accessor: str) -> str:
        body = inspect.getsource(getattr(self.members[table], accessor))
        if "_tab.Union(" in body:
            unpack = inspect.getsource(self.members[f"{table}T"]._UnPack)
            return "union/" + re.search(rf"(\w+)Creator\(.*\.{accessor}\(\)\)", unpack)[1]
        if "_tab.String(" in body:
            return "text"
        if child := re.search(r"obj = (\w+)\(\)", body):
            return ("tables/" if "_tab.Vector(" in body else "table/") + child[1]
        element = SCALARS[re.search(r"_tab\.Get\(flatbuffers\.number_types\.(\w+)Flags", body)[1]]
        return "bytes" if element == "u8" else f"[{element}]"


def schema_text(bindings: Bindings, deprecated: dict[str, dict[int, str]]) -> str:
    lines = [f"# {NOTICE}"]
    for name, values in bindings.enums.items():
        lines.append(" ".join(["enum", name, *(f"{key}={value}" for key, value in values.items())]))
    for table in sorted({*bindings.tables, *deprecated}):
        fields = deprecated.get(table, {}) | bindings.fields(table)
        lines.append(" ".join(["table", table, *(f"{slot}:{fields[slot]}" for slot in sorted(fields))]))
    tables = {table.lower(): table for table in [*bindings.tables, *deprecated]}
    shared = {op: table for table, ops in OPTIONS.items() for op in ops.split()}
    pairs = (
        (op, shared.get(op) or tables.get(op.replace("_", "").lower() + "options"))
        for op in bindings.enums["BuiltinOperator"]
    )
    lines.append(" ".join(["options", "BuiltinOperator", *(f"{op}={table}" for op, table in pairs if table)]))
    return "\n".join(lines) + "\n"


def main() -> None:
    tflite_bindings, circle_bindings = Bindings(tflite), Bindings(circle)
    OUT.mkdir(exist_ok=True)
    (OUT / "tflite.schema").write_text(schema_text(tflite_bindings, DEPRECATED))
    (OUT / "circle.schema").write_text(schema_text(circle_bindings, DEPRECATED | DEPRECATED_IN_CIRCLE))


if __name__ == "__main__":
    main()
