"""A tokenizer of each family, and seeded texts. As a script, it puts the former in a folder."""

import random
import shutil
import sys
from pathlib import Path

PUBLISHED = {
    "bert": "google-bert/bert-base-uncased",
    "bert-cased": "google-bert/bert-base-cased",
    "mpnet": "sentence-transformers/all-mpnet-base-v2",
    "gpt2": "openai-community/gpt2",
    "roberta": "FacebookAI/roberta-base",
    "whisper": "openai/whisper-tiny",
    "smollm2": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "xlm-r": "FacebookAI/xlm-roberta-base",
    "t5": "google-t5/t5-small",
    "minilm": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
# This one has vocab.txt and no tokenizer.json.
SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
# These have their families' pipelines, and small vocabularies.
TRAINED = ["llama2", "mistral", "gemma", "llama3", "qwen"]
FAMILIES = [*PUBLISHED, *TRAINED]

LLAMA3_REGEX = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)

WORDS = [
    *("the", "of", "and", "a", "in", "is", "that", "with", "river", "garden", "window", "seldom"),
    *("Hello", "WORLD", "unbelievably", "tokenization", "photographs", "do not", "e.g.", "..."),
    *("don't", "I'M", "we've", "it's", "they'LL", "'ſ", "'", "3.14", "1234567", "$5", "x²", "½"),
    *("café", "cafe\u0301", "naïve", "Ångström", "İstanbul", "Straße", "ẞ", "ΟΔΟΣ", "Việt", "ǅ"),
    *(
        "Привет",
        "مرحبًا",
        "שָׁלוֹם",
        "हिन्दी",
        "ภาษาไทยน้ำ",
        "한국어",
        "\u1112\u1161\u11ab",
        "ﬁn",
        "Ⅷ",
        "Ⓐ",
    ),
    *(
        "中文",
        "日本語のテキスト",
        "ｶﾞｷﾞ",
        "Ｆｕｌｌ",
        "㍿",
        "ﷺ",
        "𠮷",
        "a\u0323\u0307\u0316",
        "ª\u0301",
    ),
    *("🙂", "👩\u200d👩\u200d👧", "👍🏽", "🇩🇪", "❤\ufe0f", "™", "▁", "Ġ", "##", "\ufffd", "\ue000"),
]
SPACES = [
    *[" "] * 16,
    *("", "", "", "  ", "    ", "\t", "\n", "\r\n", "\n\n ", " \n", "\x0b", "\x85", "\xa0"),
    *("\u1680", "\u180e", "\u2003", "\u200b", "\u2028", "\u202f", "\u3000", "\ufeff", "\xad"),
]
# Blocks that no recent version of Unicode has changed, since the two sides have different ones.
BLOCKS = [
    *((0x1, 0x7F), (0x20, 0x7E), (0x80, 0x24F), (0x300, 0x36F), (0x391, 0x52F), (0x900, 0x97F)),
    *((0x1E00, 0x1FFF), (0x2000, 0x2064), (0x2100, 0x218B), (0x3000, 0x30FF), (0x3300, 0x33FF)),
    *((0x4E00, 0x9FA5), (0xAC00, 0xD7A3), (0xF900, 0xFB4F), (0xFF00, 0xFFEF), (0x1F300, 0x1F64F)),
]


def make_texts(count, seed, extras=()):
    """Words and runs of characters between odd spaces, with some of the extras."""
    rng = random.Random(seed)

    def part():
        kind = rng.random()
        if kind < 0.1 and extras:
            return rng.choice(extras)
        if kind < 0.65:
            return rng.choice(WORDS)
        if kind < 0.67:
            return rng.choice("a0.-= 中") * rng.randint(2, 150)
        low, high = rng.choice(BLOCKS)
        return "".join(chr(rng.randint(low, high)) for _ in range(rng.randint(1, 5)))

    def text():
        parts = (rng.choice(SPACES) + part() for _ in range(rng.randint(0, 14)))
        return "".join(parts).removeprefix(" " * rng.randint(0, 1)) + rng.choice(["", *SPACES[14:]])

    return [text() for _ in range(count)]


def download(repository):
    from huggingface_hub import snapshot_download

    names = ["tokenizer*.json", "*_tokens*.json", "vocab.txt", "config.json"]
    return Path(snapshot_download(repository, allow_patterns=names))


def train_sentencepiece_style(family):
    from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

    tokenizer = Tokenizer(models.BPE(unk_token="<unk>", fuse_unk=True, byte_fallback=True))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    byte_tokens = [f"<0x{byte:02X}>" for byte in range(256)]
    specials = ["<unk>", "<s>", "</s>", *byte_tokens]
    trainer = trainers.BpeTrainer(
        vocab_size=2000, limit_alphabet=300, special_tokens=specials, show_progress=False
    )
    tokenizer.train_from_iterator(make_texts(2000, 1), trainer)

    # Only the model is kept, in which the bytes are ordinary tokens.
    tokenizer = Tokenizer(tokenizer.model)
    tokenizer.add_special_tokens(specials[:3])
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    if family == "llama2":
        tokenizer.normalizer = normalizers.Sequence(
            [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
        )
    elif family == "mistral":
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first", split=False)
    else:
        tokenizer.normalizer = normalizers.Replace(" ", "▁")
        tokenizer.pre_tokenizer = pre_tokenizers.Split(" ", "merged_with_previous")
    tokenizer.decoder = decoders.Sequence(
        steps if family == "gemma" else [*steps, decoders.Strip(" ", 1)]
    )
    return tokenizer


def train_byte_level(family):
    from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

    tokenizer = Tokenizer(models.BPE(ignore_merges=family == "llama3"))
    regex = LLAMA3_REGEX
    if family == "qwen":
        tokenizer.normalizer = normalizers.NFC()
        regex = regex.replace("{1,3}", "")
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(regex), "isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=3000, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator(make_texts(2000, 1), trainer)
    tokenizer.add_special_tokens(["<s>", "</s>"])
    return tokenizer


def train(family):
    from tokenizers import processors

    is_byte_level = family in ("llama3", "qwen")
    tokenizer = (train_byte_level if is_byte_level else train_sentencepiece_style)(family)
    tokenizer.add_tokens(["<think>", "<｜tool▁call｜>"])
    steps = [processors.ByteLevel(trim_offsets=False)] if is_byte_level else []
    if family != "qwen":
        specials = [("<s>", tokenizer.token_to_id("<s>"))]
        steps.append(processors.TemplateProcessing("<s> $A", "<s> $A <s>:1 $B:1", specials))
    tokenizer.post_processor = processors.Sequence(steps)
    return tokenizer


def write(family, folder):
    """Returns the path of the family's tokenizer.json, which it puts in the folder."""
    path = Path(folder) / f"{family}.json"
    if family in PUBLISHED:
        shutil.copyfile(download(PUBLISHED[family]) / "tokenizer.json", path)
    else:
        train(family).save(str(path))
    return path


if __name__ == "__main__":
    for name in FAMILIES:
        write(name, sys.argv[1])
