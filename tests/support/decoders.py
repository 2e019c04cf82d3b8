"""A language model of transformers with the ports that the hub's ONNX decoders have."""

import torch
import transformers


class Decoder(torch.nn.Module):
    def __init__(self, network):
        super().__init__()
        self.network = network.eval()
        layers = range(network.config.num_hidden_layers)
        cached = [f"{layer}.{part}" for layer in layers for part in ("key", "value")]
        tokens = {0: "batch", 1: "tokens"}
        self.inputs = {"input_ids": tokens, "attention_mask": {0: "batch", 1: "total"}}
        self.inputs |= {"position_ids": tokens}
        self.inputs |= {f"past_key_values.{key}": {0: "batch", 2: "past"} for key in cached}
        self.outputs = {"logits": tokens}
        self.outputs |= {f"present.{key}": {0: "batch", 2: "total"} for key in cached}

    def forward(self, ids, mask, positions, *past):
        cache = transformers.DynamicCache()
        for layer, (keys, values) in enumerate(zip(past[::2], past[1::2], strict=True)):
            cache.update(keys, values, layer)
        options = {"past_key_values": cache, "attention_mask": mask, "position_ids": positions}
        logits = self.network(ids, **options).logits
        return logits, *(tensor for layer in cache.layers for tensor in (layer.keys, layer.values))

    @torch.no_grad()
    def inputs_after(self, ids, known):
        """For the rest of the ids, with the cache of the first `known`."""
        mask = torch.ones_like(ids)
        positions = mask.cumsum(1) - 1
        past = self(ids[:, :known], mask[:, :known], positions[:, :known])[1:]
        inputs = [ids[:, known:], mask, positions[:, known:], *past]
        return {key: x.contiguous() for key, x in zip(self.inputs, inputs, strict=True)}
