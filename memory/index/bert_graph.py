"""Builds an 8-bit ONNX graph from a BERT model's safetensors, so that no torch is needed.

It runs once, in a process of its own, which keeps `onnx` and the full weights out of the server's memory.
Its arguments are the paths of the weights, the config and the graph to write.
"""

import itertools
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

_FUSED = "com.microsoft"


class _Graph:
    def __init__(self, weights: dict[str, Any], epsilon: float) -> None:
        self.weights = {name.removeprefix("bert."): value for name, value in weights.items()}
        self.epsilon = epsilon
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self._names = (f"t{number}" for number in itertools.count())

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        self.nodes.append(helper.make_node(kind, names, [output := next(self._names)], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), name := next(self._names)))
        return name

    def linear(self, states: str, name: str) -> str:
        matrix = self.weights[f"{name}.weight"].T
        # Seven bits, because processors without VNNI overflow on eight.
        scale = np.maximum(np.abs(matrix).max(axis=0), 1e-9) / 63
        narrow, zero = np.round(matrix / scale).astype(np.int8), np.zeros(len(scale), np.int8)
        bias = self.weights[f"{name}.bias"]
        return self.op("DynamicQuantizeMatMul", states, narrow, scale, zero, bias, domain=_FUSED)

    def norm(self, states: str, added: str, name: str) -> str:
        scale, bias = self.weights[f"{name}.LayerNorm.weight"], self.weights[f"{name}.LayerNorm.bias"]
        return self.op("LayerNormalization", self.op("Add", states, added), scale, bias, epsilon=self.epsilon)

    def lookup(self, name: str, ids: str) -> str:
        table = self.weights[f"embeddings.{name}_embeddings.weight"]
        scale = np.maximum(np.abs(table).max(axis=1, keepdims=True), 1e-9) / 127
        rows = self.op("Cast", self.op("Gather", np.round(table / scale).astype(np.int8), ids), to=TensorProto.FLOAT)
        return self.op("Mul", rows, self.op("Gather", scale, ids))

    def layer(self, states: str, name: str, heads: int) -> str:
        projected = [self.linear(states, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        attended = self.op("MultiHeadAttention", *projected, num_heads=heads, domain=_FUSED)
        states = self.norm(states, self.linear(attended, f"{name}.attention.output.dense"), f"{name}.attention.output")
        wide = self.op("Gelu", self.linear(states, f"{name}.intermediate.dense"), domain=_FUSED)
        return self.norm(states, self.linear(wide, f"{name}.output.dense"), f"{name}.output")


def build(weights: dict[str, Any], config: dict[str, Any]) -> onnx.ModelProto:
    """It takes one text at a time, and gives a state for each token."""
    if config["model_type"] != "bert":
        sys.exit("it has no ONNX file, and is not a BERT model")
    graph, inputs = _Graph(weights, config["layer_norm_eps"]), ("word", "position", "token_type")
    word, position, segment = (graph.lookup(name, name) for name in inputs)
    states = graph.norm(graph.op("Add", word, position), segment, "embeddings")
    for number in range(config["num_hidden_layers"]):
        states = graph.layer(states, f"encoder.layer.{number}", config["num_attention_heads"])
    body = helper.make_graph(
        graph.nodes,
        "bert",
        [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"]) for name in inputs],
        [helper.make_tensor_value_info(states, TensorProto.FLOAT, None)],
        graph.constants,
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
    return helper.make_model(body, opset_imports=opsets, ir_version=9)


if __name__ == "__main__":
    onnx.save(build(load_file(sys.argv[1]), json.loads(Path(sys.argv[2]).read_text())), sys.argv[3])
