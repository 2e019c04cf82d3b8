"""The Llama network from public operators: llama.py FOLDER PROMPT [q8_0 | q4_0]

TextGenerator does this for you. Start from here for an architecture that it lacks.
"""

import itertools
import json
import sys
from collections.abc import Iterator
from pathlib import Path

import gi

gi.require_version("GTensor", "1.0")
from gi.repository.GTensor import Archive, DType, Quantization, Tensor, Tokenizer

MAX_TOKENS = 64


class Weights:
    def __init__(self, folder: Path, quantization: Quantization | None) -> None:
        self.archive = Archive.new_from_file(str(folder / "model.safetensors"))
        self.quantization = quantization

    def vector(self, name: str) -> Tensor:
        return self.archive[f"{name}.weight"].cast(DType.FLOAT32)

    def matrix(self, name: str) -> Tensor:
        weight = self.archive[f"{name}.weight"]
        if self.quantization is None:
            return weight
        # The embedding and the head suffer most from rounding.
        return weight.quantize(self.quantization if ".layers." in name else Quantization.Q8_0)


class Layer:
    def __init__(self, weights: Weights, name: str, model: "Llama") -> None:
        self.width, self.epsilon = model.head_width, model.epsilon
        self.attention_norm = weights.vector(f"{name}.input_layernorm")
        self.qkv = [weights.matrix(f"{name}.self_attn.{part}_proj") for part in "qkv"]
        self.output = weights.matrix(f"{name}.self_attn.o_proj")
        self.mlp_norm = weights.vector(f"{name}.post_attention_layernorm")
        self.gate_up = [weights.matrix(f"{name}.mlp.{part}_proj") for part in ("gate", "up")]
        self.down = weights.matrix(f"{name}.mlp.down_proj")
        # The caches take memory only as they fill.
        sizes = [self.qkv[1].shape[0] // self.width, model.context, self.width]
        dtype = DType.FLOAT32 if weights.quantization is None else DType.FLOAT16
        self.keys, self.values = Tensor.empty(sizes, dtype), Tensor.empty(sizes, dtype)

    def run(self, x: Tensor, n_tokens: int, cos: Tensor, sin: Tensor, offset: int) -> Tensor:
        heads = [n_tokens, -1, self.width]
        q, k, v = x.rms_norm([], self.attention_norm, None, self.epsilon).multi_linear(self.qkv)
        q = q.reshape(heads).rotary_embedding(cos, sin)
        k = k.reshape(heads).rotary_embedding(cos, sin)
        y = q.cached_attention(k, v.reshape(heads), self.keys, self.values, offset)
        x = x + y.reshape([n_tokens, -1]).linear(self.output)
        gate, up = x.rms_norm([], self.mlp_norm, None, self.epsilon).multi_linear(self.gate_up)
        return x + gate.swiglu(up).linear(self.down)


class Llama:
    def __init__(self, folder: Path, quantization: Quantization | None = None) -> None:
        config = json.loads((folder / "config.json").read_text())
        rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
        if config["model_type"] != "llama" or rope.get("rope_type", "default") != "default":
            sys.exit("This example runs only plain Llama, such as SmolLM2.")
        self.base = (config | rope).get("rope_theta", 10000)
        self.epsilon, self.context = config["rms_norm_eps"], config["max_position_embeddings"]
        self.head_width = (
            config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]
        )

        weights = Weights(folder, quantization)
        self.tokens = weights.matrix("model.embed_tokens")
        self.head = self.tokens if config["tie_word_embeddings"] else weights.matrix("lm_head")
        self.norm = weights.vector("model.norm")
        names = (f"model.layers.{i}" for i in range(config["num_hidden_layers"]))
        self.layers = [Layer(weights, name, self) for name in names]

    def run(self, ids: list[int], offset: int) -> Tensor:
        """The logits after the last of some tokens, which follow so many earlier ones."""
        positions = Tensor([[offset + i] for i in range(len(ids))])
        cos, sin = positions.rotary_tables(self.head_width, self.base)
        x = Tensor(ids).embedding(self.tokens).cast(DType.FLOAT32)
        for layer in self.layers:
            x = layer.run(x, len(ids), cos, sin, offset)
        return x[-1].rms_norm([], self.norm, None, self.epsilon).linear(self.head)

    def generate(self, ids: list[int]) -> Iterator[int]:
        """The likeliest token, again and again."""
        offset = 0
        while offset + len(ids) <= self.context:
            token = int(self.run(ids, offset).argmax())
            offset, ids = offset + len(ids), [token]
            yield token


def main(folder: str, prompt: str, quantization: str = "") -> None:
    tokenizer = Tokenizer.new_from_file(folder)
    model = Llama(
        Path(folder), getattr(Quantization, quantization.upper()) if quantization else None
    )
    ids = list(tokenizer.encode(prompt))
    print(tokenizer.decode([*ids, *itertools.islice(model.generate(ids), MAX_TOKENS)]))


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) in (3, 4) else sys.exit(__doc__)
