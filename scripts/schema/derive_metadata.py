"""Derives `src/schema/generated/metadata.schema` from the schemas of the metadata that Fuselens decodes.

Give it tflite-support's `metadata_schema.fbs` and LiteRT's `conversion_metadata.fbs`. Their Python bindings
would not do, since those do not say which fields are enums.
"""

import re
import sys
from pathlib import Path

OUT = Path(__file__).resolve().parents[2] / "src" / "schema" / "generated"
PLAIN = {
    "bool": "bool", "byte": "i8", "ubyte": "u8", "int": "i32", "int32": "i32", "uint": "u32", "uint64": "u64",
    "float": "f32", "string": "text",
}


def kind_of(written: str, declared: dict[str, tuple[str, str]]) -> str:
    """`declared` has each name's keyword and, for an enum, its integer type."""
    is_vector, name = written.startswith("["), written.strip("[]")
    if written == "[ubyte]":
        return "bytes"
    keyword, base = declared.get(name, ("", name))
    if keyword == "table":
        return f"tables/{name}" if is_vector else f"table/{name}"
    if keyword == "union":
        return f"union/{name}"
    element = f"[{PLAIN[base]}]" if is_vector else PLAIN[base]
    return f"{element}/{name}" if keyword == "enum" else element


def words_of(keyword: str, body: str, declared: dict[str, tuple[str, str]]) -> list[str]:
    if keyword == "union":
        return [f"{name}={tag}" for tag, name in enumerate(["NONE", *re.findall(r"\w+", body)])]
    items = [item for item in re.split("[,;]", re.sub(r"\s|\(force_align.*?\)", "", body)) if item]
    if keyword == "enum":
        assert all("=" in item for item in items), f"a member without a number in {body}"
        return items
    words, slot = [], 0
    for item in items:
        # This fails on a default or an id, neither of which is handled.
        name, written = re.fullmatch(r"(\w+):(\[?\w+\]?)", item).groups()
        kind = kind_of(written, declared)
        slot += kind.startswith("union")
        words.append(f"{slot}:{name}:{kind}")
        slot += 1
    return words


def main() -> None:
    source = re.sub("//.*", "", "\n".join(Path(path).read_text() for path in sys.argv[1:]))
    found = sorted(re.findall(r"\b(enum|union|table)\s+(\w+)\s*(?::\s*(\w+)\s*)?{(.*?)}", source, re.DOTALL))
    declared = {name: (keyword, base) for keyword, name, base, _ in found}
    assert {"ModelMetadata", "ConversionMetadata"} <= declared.keys(), __doc__
    taken = re.findall(r"^\w+ (\w+)", (OUT / "tflite.schema").read_text(), re.MULTILINE)
    assert declared.keys().isdisjoint(taken), "a name that TFLite's own schema has"
    lines = ["# Written by scripts/schema/derive_metadata.py. Do not edit."]
    for keyword, name, _, body in found:
        lines.append(" ".join(["table" if keyword == "table" else "enum", name, *words_of(keyword, body, declared)]))
    (OUT / "metadata.schema").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
