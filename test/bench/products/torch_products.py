"""A convolution, and the decoder of examples/decoder.hpp, in PyTorch.

Where the data can be laid out in two ways, both are tried and the faster one runs. The decoder is
also given weights that are packed beforehand for oneDNN, as `torch.compile` does with frozen ones.
"""

import re
import timeit
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import torch
from peer_server import Formula, Peer
from torch.nn import functional

Call = Callable[[], Any]
# Makes a layer from an (out, in) weight, a bias, the number of rows, and whether GELU follows.
Linear = Callable[[Any, Any, int, bool], Formula]

HEADS = 12
CONTEXT = 1024
WEIGHTS_PER_BLOCK = 12
INFERENCE = torch.inference_mode()  # lasts as long as the process


def fastest(calls: Iterable[Call]) -> Call:
    return min(calls, key=lambda call: min(timeit.repeat(call, number=1, repeat=3)))


def conv2d(images: Any, weights: Any) -> Call:
    def in_layout(layout: Any) -> Call:
        x = images.permute(0, 3, 1, 2).contiguous(memory_format=layout)
        w = weights.permute(3, 2, 0, 1).contiguous(memory_format=layout)
        return lambda: functional.conv2d(x, w).permute(0, 2, 3, 1)

    return fastest(map(in_layout, (torch.contiguous_format, torch.channels_last)))


def as_given(weight: Any, bias: Any, _rows: int, gelu: bool) -> Formula:
    if gelu:
        return lambda x: functional.gelu(functional.linear(x, weight, bias), approximate="tanh")
    return lambda x: functional.linear(x, weight, bias)


def by_rows(weight: Any, bias: Any, rows: int, gelu: bool) -> Formula:
    return as_given(weight.contiguous(), bias, rows, gelu)


def packed(weight: Any, bias: Any, rows: int, gelu: bool) -> Formula:
    blocks = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), rows)
    linear = torch.ops.mkldnn._linear_pointwise.default
    after: tuple[Any, ...] = ("gelu", [], "tanh") if gelu else ("none", [], "")
    return lambda x: linear(x, blocks, bias, *after)


class Decoder:
    """Takes the weights in the order that decoder::Model asks for them."""

    def __init__(self, weights: tuple[Any, ...], linear: Linear, rows: int) -> None:
        self.words, self.positions = weights[:2]
        width = self.words.shape[1]

        def norm(i: int) -> Formula:
            return lambda x: functional.layer_norm(x, (width,), weights[i], weights[i + 1])

        def layer(i: int, gelu: bool = False) -> Formula:
            return linear(weights[i].t(), weights[i + 1], rows, gelu)

        self.final_norm, self.logits = norm(2), linear(self.words, None, rows, False)
        self.blocks = [
            (norm(i), layer(i + 2), layer(i + 4), norm(i + 6), layer(i + 8, True), layer(i + 10))
            for i in range(4, len(weights), WEIGHTS_PER_BLOCK)
        ]
        shape = (1, HEADS, CONTEXT, width // HEADS)
        self.cache = [(torch.zeros(shape), torch.zeros(shape)) for _ in self.blocks]

    def __call__(self, tokens: Any, first: int) -> Any:
        """The tokens are a whole prompt, or a single later one."""
        batch, count = tokens.shape
        length = first + count
        x = self.words[tokens] + self.positions[first:length]
        for block, (keys, values) in zip(self.blocks, self.cache, strict=True):
            attention_norm, attention_in, attention_out, mlp_norm, mlp_in, mlp_out = block
            qkv = attention_in(attention_norm(x))
            q, k, v = qkv.view(batch, count, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
            keys[:, :, first:length] = k
            values[:, :, first:length] = v
            mixed = functional.scaled_dot_product_attention(
                q, keys[:, :, :length], values[:, :, :length], is_causal=first == 0
            )
            x += attention_out(mixed.transpose(1, 2).reshape(x.shape))
            x += mlp_out(mlp_in(mlp_norm(x)))
        return self.logits(self.final_norm(x))


def prompt(linear: Linear, tokens: Any, _continuation: Any, *weights: Any) -> Call:
    return partial(Decoder(weights, linear, tokens.shape[1]), tokens, 0)


def decode(linear: Linear, tokens: Any, continuation: Any, *weights: Any) -> Call:
    model = Decoder(weights, linear, 1)
    model(tokens, 0)

    def call() -> Any:
        for position, token in enumerate(continuation.split(1, 1), tokens.shape[1]):
            logits = model(token, position)
        return logits

    return call


def in_either_layout(program: Formula, *inputs: Any) -> Call:
    return fastest(program(linear, *inputs) for linear in (as_given, by_rows))


def peer() -> Peer:
    INFERENCE.__enter__()
    formulas: dict[str, Formula] = {"conv2d": conv2d}
    for name, program in (("prompt", prompt), ("decode", decode)):
        formulas[f"{name}_eager"] = partial(in_either_layout, program)
        if torch.backends.mkldnn.is_available():
            formulas[f"{name}_packed"] = partial(program, packed)
    blas = " ".join(re.findall(r"BLAS_INFO=(\w+)", torch.__config__.show()))
    details = f"with BLAS {blas}, {torch.get_num_threads()} threads"
    # A tensor that PyTorch allocates is aligned for it.
    return Peer(formulas, torch.tensor, prepares=True, details=details)
