"""Derives `src/schema/generated/protobuf.schema`, which has the messages that bundles of language models hold.

It reads the Python bindings of `litert-lm-builder`, and those of `mediapipe` 0.10.21, whose bundler writes
`LlmParameters`. Give it the folder where the `mediapipe` wheel is unpacked: that need not be installed.
"""

import importlib
import sys
import types
from pathlib import Path

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from litert_lm_builder.runtime.proto import embedding_metadata_pb2, executor_metadata_pb2, llm_metadata_pb2

OUT = Path(__file__).resolve().parents[2] / "src" / "schema" / "generated" / "protobuf.schema"
PLAIN = {
    FieldDescriptor.TYPE_BOOL: "bool", FieldDescriptor.TYPE_INT32: "int", FieldDescriptor.TYPE_INT64: "int",
    FieldDescriptor.TYPE_FLOAT: "float", FieldDescriptor.TYPE_STRING: "text",
}


def llm_parameters(folder: Path) -> Descriptor:
    # An empty package keeps MediaPipe's own from loading its native library.
    package = types.ModuleType("mediapipe")
    package.__path__ = [str(folder / "mediapipe")]
    sys.modules["mediapipe"] = package
    return importlib.import_module("mediapipe.tasks.cc.genai.inference.proto.llm_params_pb2").LlmParameters.DESCRIPTOR


def add(message: Descriptor, lines: dict[str, str]) -> str:
    """Adds the lines of a message and of all that it uses, and returns its name."""
    words = []
    for field in message.fields:
        if field.message_type:
            kind = add(field.message_type, lines)
        elif enum := field.enum_type:
            kind = enum.full_name.split(".proto.")[-1]
            lines[kind] = " ".join(["enum", kind, *(f"{value.number}:{value.name}" for value in enum.values)])
        else:
            kind = PLAIN[field.type]
        words.append(f"{field.number}:{field.name}:{kind}{'*' * field.is_repeated}")
    line = " ".join(["message", message.name, *words])
    assert lines.setdefault(message.name, line) == line, f"two messages are named {message.name}"
    return message.name


def main() -> None:
    lines: dict[str, str] = {}
    add(llm_metadata_pb2.LlmMetadata.DESCRIPTOR, lines)
    add(embedding_metadata_pb2.EmbeddingMetadata.DESCRIPTOR, lines)
    add(executor_metadata_pb2.ExecutorMetadata.DESCRIPTOR, lines)
    add(llm_parameters(Path(sys.argv[1])), lines)
    head = "# Written by scripts/schema/derive_protobuf.py. Do not edit. A star marks a repeated field."
    OUT.write_text("\n".join([head, *sorted(lines.values())]) + "\n")


if __name__ == "__main__":
    main()
