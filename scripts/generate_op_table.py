"""Writes the signature and defaults of every op in TensorFlow's registry.

With TensorFlow installed:

    python scripts/generate_op_table.py > lib/TensorFlow/OpTable.inc

lib/TensorFlow/OpTable.cpp describes the notation.
"""

import importlib
import inspect
import math
import struct
from typing import Any

# TensorFlow's modules and protobuf messages carry no static types.
Message = Any

ELEMENT_TYPES = {
    0: "none",
    1: "f32",
    2: "f64",
    3: "i32",
    4: "ui8",
    5: "i16",
    6: "i8",
    7: "!tg.string",
    8: "complex<f32>",
    9: "i64",
    10: "i1",
    11: "!tg.quantized<i8>",
    12: "!tg.quantized<ui8>",
    13: "!tg.quantized<i32>",
    14: "bf16",
    15: "!tg.quantized<i16>",
    16: "!tg.quantized<ui16>",
    17: "ui16",
    18: "complex<f64>",
    19: "f16",
    20: "!tg.resource",
    21: "!tg.variant",
    22: "ui32",
    23: "ui64",
}
LIST_KINDS = ("s", "i", "f", "b", "type", "shape", "tensor", "func")


def format_float(value: float) -> str:
    if math.isfinite(value):
        return f"{value:.8e} : f32"
    return f"0x{struct.pack('>f', value).hex().upper()} : f32"


def format_string(value: bytes) -> str:
    characters = (
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:02X}" for byte in value
    )
    return f'"{"".join(characters)}"'


def format_sizes(shape: Message) -> str:
    if shape.unknown_rank:
        return "*"
    return "x".join(str(dim.size) if dim.size >= 0 else "?" for dim in shape.dim)


def format_value(kind: str, value: Message) -> str:
    """Spells one field of an AttrValue as an MLIR attribute."""
    match kind:
        case "s":
            return format_string(value)
        case "i" | "b":
            return str(value).lower()
        case "f":
            return format_float(value)
        case "type":
            return ELEMENT_TYPES[value]
        case "shape":
            return f"#tg.shape<{format_sizes(value)}>"
        case "tensor" if len(value.tensor_shape.dim) == 1 and value.int_val:
            sizes = format_sizes(value.tensor_shape)
            element = ELEMENT_TYPES[value.dtype]
            return f"dense<{list(value.int_val)}> : tensor<{sizes}x{element}>"
        case "func":
            return f"#tg.func<@{format_string(value.name.encode())}>"
        case "list":
            items = (format_value(k, v) for k in LIST_KINDS for v in getattr(value, k))
            return f"[{', '.join(items)}]"
    raise ValueError(f"no spelling for the {kind} value {value}")


def format_defaults(op: Message) -> str:
    entries = []
    for attr in op.attr:
        if kind := attr.default_value.WhichOneof("value"):
            value = format_value(kind, getattr(attr.default_value, kind))
            entries.append(f"{attr.name} = {value}")
    return f'R"({{{", ".join(entries)}}})"' if entries else '""'


def format_argument(arg: Message) -> str:
    count = f"{arg.number_attr}*" if arg.number_attr else ""
    reference = "&" if arg.is_ref else ""
    type_attr = arg.type_attr or arg.type_list_attr
    element = f"${type_attr}" if type_attr else ELEMENT_TYPES[arg.type]
    return f"{arg.name}:{count}{reference}{element}"


def format_op(op: Message) -> str:
    inputs = " ".join(map(format_argument, op.input_arg))
    outputs = " ".join(map(format_argument, op.output_arg))
    stateful = str(op.is_stateful).lower()
    defaults = format_defaults(op)
    kinds = " ".join(f"{attr.name}:{attr.type}" for attr in op.attr)
    return f'{{"{op.name}", "{inputs}", "{outputs}", {defaults}, {stateful}, "{kinds}"}},'


def main() -> None:
    tensorflow = importlib.import_module("tensorflow")
    session = importlib.import_module("tensorflow.python.client.pywrap_tf_session")
    schema = importlib.import_module("tensorflow.core.framework.op_def_pb2")
    # TensorFlow's own test ops have names, like "A", that a custom op may take.
    test_ops = importlib.import_module("tensorflow.python.framework.test_ops")

    ops = schema.OpList.FromString(session.TF_GetBuffer(session.TF_GetAllOpList())).op
    version = tensorflow.__version__
    print(f"// Written by scripts/generate_op_table.py from TensorFlow {version}.")
    for op in sorted(ops, key=lambda op: op.name):
        if not inspect.isfunction(getattr(test_ops, op.name, None)):
            print(format_op(op))


if __name__ == "__main__":
    main()
