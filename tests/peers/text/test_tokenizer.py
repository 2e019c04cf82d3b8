"""Tokenizers against the tokenizers package, and folders against transformers."""

import json
import os
import random
import shutil

import families
import pytest
from bridge import GTensor
from families import make_texts
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, trainers
from tokenizers import pre_tokenizers as splitters

os.environ["TOKENIZERS_PARALLELISM"] = "false"
Flags = GTensor.TokenizerFlags


def load_theirs(path):
    theirs = Tokenizer.from_file(str(path))
    theirs.no_padding()
    theirs.no_truncation()
    return theirs


@pytest.fixture(scope="module", params=families.FAMILIES)
def both(request, tmp_path_factory):
    path = families.write(request.param, tmp_path_factory.mktemp("tokenizer"))
    return GTensor.Tokenizer.new_from_file(str(path)), load_theirs(path)


def added_spellings(theirs):
    tokens = [token.content for _, token in sorted(theirs.get_added_tokens_decoder().items())]
    return tokens[:5] + tokens[-3:]


def assert_same(encoding, expected, text):
    assert encoding.get_ids() == expected.ids, ascii(text)
    assert encoding.get_type_ids() == expected.type_ids, ascii(text)
    assert list(map(tuple, encoding.get_offsets().tolist())) == expected.offsets, ascii(text)


def assert_decodes(ours, theirs, ids):
    for flags in (Flags.NONE, Flags.KEEP_SPECIAL):
        expected = theirs.decode(ids, skip_special_tokens=flags == Flags.NONE)
        assert ours.decode_full(ids, flags) == expected.replace("\0", "\ufffd"), ids


def compare(ours, theirs, texts):
    for text in texts:
        expected = theirs.encode(text)
        assert_same(ours.encode_full(text, None, 0, Flags.PARSE_SPECIAL), expected, text)
        assert_decodes(ours, theirs, expected.ids)


def test_seeded_texts(both):
    ours, theirs = both
    assert ours.get_vocabulary_size() == theirs.get_vocab_size()
    compare(ours, theirs, make_texts(2000, 2, added_spellings(theirs)))


def test_long_words(both):
    rng = random.Random(3)
    alphabets = ["a", "ab", "etaoinshr", "-=", " ", "01", "中文日本語の", "e\u0301\u0323"]
    compare(*both, ["".join(rng.choices(letters, k=5001)) for letters in alphabets])


def test_spellings_of_special_tokens_stay_text(both):
    ours, theirs = both
    added = theirs.get_added_tokens_decoder()
    controls = {
        id for id, token in added.items() if token.special and "unk" not in token.content.lower()
    }
    # Its Unigram finds them among the pieces.
    is_comparable = not isinstance(theirs.model, models.Unigram)
    theirs.encode_special_tokens = True
    try:
        for text in make_texts(300, 4, [*added_spellings(theirs), "＜/ｓ＞"]):
            ids = ours.encode_full(text, None, 0, Flags.OMIT_SPECIAL).get_ids()
            assert not controls.intersection(ids), ascii(text)
            if is_comparable:
                assert ids == theirs.encode(text, add_special_tokens=False).ids, ascii(text)
    finally:
        theirs.encode_special_tokens = False


def test_pairs_and_cuts(both):
    ours, theirs = both
    rng = random.Random(5)
    for text, pair in zip(make_texts(300, 6), make_texts(300, 7), strict=True):
        pair = rng.choice([pair, pair, None])
        adds = rng.random() < 0.7
        limit = rng.randint(5, 80)
        parts = [
            theirs.encode(each, add_special_tokens=False)
            for each in (text, pair)
            if each is not None
        ]
        whole = theirs.encode(text, pair, add_special_tokens=adds)
        encoding = ours.encode_full(text, pair, limit, Flags.NONE if adds else Flags.OMIT_SPECIAL)

        # Its encode() stops counting at the limit, and then may not know which text is longer.
        theirs.enable_truncation(limit)
        expected = theirs.post_process(*parts, add_special_tokens=adds)
        if min(map(len, parts)) < limit or pair is None:
            assert_same(encoding, theirs.encode(text, pair, add_special_tokens=adds), (text, pair))
        theirs.no_truncation()
        assert encoding.get_ids() == expected.ids
        assert encoding.is_truncated() == (len(whole) > limit)


def test_cut_of_a_long_text(both):
    ours, theirs = both
    text = "".join(make_texts(400, 8))
    for each in (text, "".join(text.split()), " " * 9000 + text):
        theirs.enable_truncation(200)
        expected = theirs.encode(each)
        theirs.no_truncation()
        assert_same(ours.encode_full(each, None, 200, Flags.NONE), expected, each[:50])


def test_any_ids_decode_alike_in_a_stream(both):
    ours, theirs = both
    rng = random.Random(9)
    stream = GTensor.DecodeStream.new(ours, Flags.NONE)
    for _ in range(500):
        # The bytes are among the first ids.
        limits = rng.choices([300, theirs.get_vocab_size()], k=rng.randint(0, 12))
        ids = [rng.randrange(limit) for limit in limits]
        assert_decodes(ours, theirs, ids)
        assert "".join(map(stream.push, ids)) + stream.flush() == ours.decode(ids)


BEHAVIORS = ["removed", "isolated", "merged_with_previous", "merged_with_next", "contiguous"]
REGEXES = [r"\p{Lu}?\p{Ll}+|\d{1,3}", r"(?=(\d{3})+(?!\d))", r"(?<=a)a+\.?", r"[-=]+$", r"a{100}"]
PARTS = [
    *[normalizers.NFC(), normalizers.NFD(), normalizers.NFKC(), normalizers.NFKD()],
    *[normalizers.Lowercase(), normalizers.StripAccents(), normalizers.Strip()],
    normalizers.Replace(Regex(" {2,}"), "▁"),
    normalizers.BertNormalizer(False, False, True, False),
    *[splitters.Whitespace(), splitters.Punctuation("contiguous"), splitters.Digits()],
    *[splitters.Metaspace(prepend_scheme=scheme) for scheme in ("always", "first", "never")],
    splitters.ByteLevel(add_prefix_space=True),
    *[
        splitters.Split("a", behavior, inverts)
        for behavior in BEHAVIORS
        for inverts in (False, True)
    ],
    *[splitters.Split(Regex(regex), "isolated") for regex in REGEXES],
]


@pytest.fixture(scope="module")
def small_model():
    """Its pieces cross spaces, and many characters are unknown to it."""
    tokenizer = Tokenizer(models.BPE(unk_token="<unk>"))
    trainer = trainers.BpeTrainer(
        vocab_size=1500, limit_alphabet=900, special_tokens=["<unk>"], show_progress=False
    )
    tokenizer.train_from_iterator(make_texts(500, 10), trainer)
    return tokenizer.model


def save_and_compare(theirs, folder, extras=()):
    theirs.save(str(folder / "tokenizer.json"))
    ours = GTensor.Tokenizer.new_from_file(str(folder))
    compare(ours, load_theirs(folder / "tokenizer.json"), make_texts(300, 11, extras))


@pytest.mark.parametrize("part", PARTS, ids=lambda part: type(part).__name__)
def test_part_alone(part, small_model, tmp_path):
    theirs = Tokenizer(small_model)
    setattr(
        theirs, "normalizer" if isinstance(part, normalizers.Normalizer) else "pre_tokenizer", part
    )
    save_and_compare(theirs, tmp_path)


def test_options_of_added_tokens(small_model, tmp_path):
    theirs = Tokenizer(small_model)
    theirs.normalizer = normalizers.Lowercase()
    tokens = [
        AddedToken("zq", single_word=True),
        AddedToken("<L>", lstrip=True),
        AddedToken("<R>", rstrip=True),
        AddedToken("<R>>", normalized=False),
        AddedToken("QZ"),
    ]
    theirs.add_tokens(tokens)
    save_and_compare(theirs, tmp_path, [token.content for token in tokens] + ["qz"])


@pytest.mark.parametrize("has_bytes", [False, True])
def test_unigram_with_unknown_characters(has_bytes, small_model, tmp_path):
    rng = random.Random(12)
    pieces = [*sorted(Tokenizer(small_model).get_vocab()), *(f"<0x{i:02X}>" for i in range(256))]
    scored = [(piece, -rng.uniform(1, 12)) for piece in pieces]
    theirs = Tokenizer(models.Unigram(scored, pieces.index("<unk>"), has_bytes))
    theirs.decoder = decoders.ByteFallback()
    save_and_compare(theirs, tmp_path)


@pytest.mark.parametrize(
    ("repository", "changes"),
    [
        (families.SST2, {}),
        (families.SST2, {"do_lower_case": False, "tokenize_chinese_chars": False}),
        *[(families.PUBLISHED[name], {}) for name in ("mpnet", "roberta", "whisper", "minilm")],
        (families.PUBLISHED["bert-cased"], {"do_lower_case": True, "strip_accents": False}),
        (
            families.PUBLISHED["bert"],
            {
                "do_lower_case": False,
                "pad_token": "[MASK]",
                "tokenizer_class": "PreTrainedTokenizerFast",
            },
        ),
        (families.PUBLISHED["gpt2"], {"add_prefix_space": True}),
        (families.PUBLISHED["roberta"], {"add_prefix_space": True}),
        (
            families.PUBLISHED["gpt2"],
            {
                "added_tokens_decoder": {"50257": {"content": "<fill>", "special": True}},
                "pad_token": "<fill>",
            },
        ),
    ],
)
def test_folder(repository, changes, tmp_path):
    from transformers import AutoTokenizer

    for path in families.download(repository).iterdir():
        if path.suffix in (".json", ".txt"):
            shutil.copyfile(path, tmp_path / path.name)
    settings = tmp_path / "tokenizer_config.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | changes))
    ours, theirs = (
        GTensor.Tokenizer.new_from_file(str(tmp_path)),
        AutoTokenizer.from_pretrained(tmp_path),
    )
    assert ours.get_max_length() == theirs.model_max_length
    assert ours.get_vocabulary_size() == len(theirs)
    assert ours.get_pad_id() == (-1 if theirs.pad_token is None else theirs.pad_token_id)

    texts, pairs = make_texts(200, 13), make_texts(200, 14)
    expected = theirs(texts, return_offsets_mapping=True)
    for text, ids, offsets in zip(texts, expected.input_ids, expected.offset_mapping, strict=True):
        encoding = ours.encode_full(text, None, 0, Flags.NONE)
        assert encoding.get_ids() == ids, ascii(text)
        assert list(map(tuple, encoding.get_offsets().tolist())) == offsets, ascii(text)
    if theirs.pad_token is not None:
        expected = theirs(texts, pairs, padding=True, return_token_type_ids=True)
        ids, mask, type_ids = ours.encode_batch(texts, pairs, 0, Flags.NONE, None)
        assert ids.tolist() == expected.input_ids
        assert mask.tolist() == expected.attention_mask
        assert type_ids.tolist() == expected.token_type_ids
