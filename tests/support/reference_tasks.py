"""What transformers and timm give for a model's folder."""

import numpy as np
import timm
import torch
import transformers


def scramble(network):
    """The usual start leaves biases at 0 and scales at 1, which would hide a mix-up."""
    torch.manual_seed(0)
    for name, tensor in network.state_dict().items():
        if name.endswith("running_var") or (tensor.ndim == 1 and name.endswith("weight")):
            tensor.uniform_(0.5, 1.2)
        elif tensor.is_floating_point():
            tensor.normal_(0, tensor[0].numel() ** -0.5 if tensor.ndim > 1 else 0.1)
    return network.eval()


def tokenize(folder, *texts, **options):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    return tokenizer(*texts, padding=True, truncation=True, return_tensors="pt", **options)


@torch.no_grad()
def hidden_states(folder, texts, **options):
    """For each text, the vectors of its tokens."""
    inputs = tokenize(folder, texts, **options)
    network = transformers.AutoModel.from_pretrained(folder, dtype=torch.float32)
    states = network(**inputs).last_hidden_state.numpy()
    return [rows[:count] for rows, count in zip(states, inputs.attention_mask.sum(1), strict=True)]


def unit_rows(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def embeddings(folder, texts, **options):
    return unit_rows(np.stack([each.mean(0) for each in hidden_states(folder, texts, **options)]))


@torch.no_grad()
def text_logits(folder, *texts):
    network = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    return network(**tokenize(folder, *texts)).logits


def image_processor(folder):
    return transformers.AutoImageProcessor.from_pretrained(folder, backend="pil")


@torch.no_grad()
def image_logits(folder, images):
    network = transformers.AutoModelForImageClassification.from_pretrained(folder)
    return network(**image_processor(folder)(images, return_tensors="pt")).logits


@torch.no_grad()
def timm_logits(folder, images):
    network = timm.create_model(f"local-dir:{folder}", pretrained=True).eval()
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
    return network(torch.stack([prepare(image) for image in images]))


def by_class(predictions):
    """The scores of our predictions, in the order of their classes."""
    return [each.score for each in sorted(predictions, key=lambda each: each.index)]


class LanguageModel:
    """Greedy text, in float32."""

    def __init__(self, folder):
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        auto = transformers.AutoModelForCausalLM
        self.network = auto.from_pretrained(folder, dtype=torch.float32)

    def generate(self, ids, **options):
        """The ids, and those that follow."""
        ids = torch.tensor([ids])
        mask = torch.ones_like(ids)
        return self.network.generate(ids, attention_mask=mask, do_sample=False, **options)[0]

    def decode(self, ids):
        return self.tokenizer.decode(
            ids, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )

    def complete(self, prompt, **options):
        ids = self.generate(self.tokenizer.encode(prompt), **options)
        return self.decode(ids).removeprefix(prompt)

    def chat(self, questions, system=None, **options):
        """The reply to each question in turn."""
        messages = [{"role": "system", "content": system}] * (system is not None)
        for question in questions:
            messages.append({"role": "user", "content": question})
            ids = self.tokenizer.apply_chat_template(messages, add_generation_prompt=True).input_ids
            reply = self.decode(self.generate(ids, **options)[len(ids) :])
            messages.append({"role": "assistant", "content": reply})
        return [each["content"] for each in messages if each["role"] == "assistant"]

    @torch.no_grad()
    def score(self, text):
        ids = torch.tensor(self.tokenizer.encode(text))
        logs = self.network(ids[None]).logits[0, :-1].log_softmax(1)
        return logs.gather(1, ids[1:, None])[:, 0].numpy()
