"""A tokenizer from Python. The peers suite compares real ones."""

import pytest
from bridge import GTensor, wait_for
from gi.repository import Gio

Flags = GTensor.TokenizerFlags
TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "the", "cat", "##s", "cafe", "!"]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "vocab.txt").write_text("\n".join(TOKENS))
    (tmp_path / "tokenizer_config.json").write_text('{"model_max_length": 512}')
    return tmp_path


@pytest.fixture
def tokenizer(folder):
    return GTensor.Tokenizer.new_from_file(str(folder))


def test_lists_of_ids(tokenizer):
    ids = tokenizer.encode("The cats!")
    assert ids == [2, 4, 5, 6, 8, 3]
    assert tokenizer.decode(ids) == "the cats!"
    assert tokenizer.decode_full(ids, Flags.KEEP_SPECIAL) == "[CLS] the cats! [SEP]"
    assert tokenizer.decode([]) == ""


def test_lookups(tokenizer):
    assert [tokenizer.token_to_id(token) for token in ("##s", "dog")] == [6, -1]
    assert [tokenizer.id_to_token(id) for id in (6, 9, -1)] == ["##s", None, None]
    assert (tokenizer.get_pad_id(), tokenizer.get_max_length()) == (0, 512)
    assert (tokenizer.pad_id, tokenizer.max_length, tokenizer.vocabulary_size) == (0, 512, 9)


def test_flags_combine(tokenizer):
    encoding = tokenizer.encode_full("cat [SEP]", flags=Flags.OMIT_SPECIAL | Flags.PARSE_SPECIAL)
    assert encoding.get_ids() == [5, 3]


def test_offsets_index_a_string(tokenizer):
    text = "🙂 Café cats"
    encoding = tokenizer.encode_full(text, None, 3, Flags.OMIT_SPECIAL)
    assert encoding.get_tokens() == ["[UNK]", "cafe", "cat"]
    assert [text[a:b] for a, b in encoding.get_offsets().tolist()] == ["🙂", "Café", "cat"]
    assert encoding.is_truncated()


def test_async_calls(folder):
    file = Gio.File.new_for_path(str(folder))
    result = wait_for(GTensor.Tokenizer.new_from_gfile_async, file)
    tokenizer = GTensor.Tokenizer.new_from_gfile_finish(result)

    heard = []
    arguments = (["cats", "!"], ["the", "the"], 0, Flags.NONE)
    result = wait_for(tokenizer.encode_batch_async, *arguments, progress=heard.append)
    ids, mask, type_ids = tokenizer.encode_batch_finish(result)
    assert ids.tolist() == [[2, 5, 6, 3, 4, 3], [2, 8, 3, 4, 3, 0]]
    assert mask.tolist() == [[1, 1, 1, 1, 1, 1], [1, 1, 1, 1, 1, 0]]
    assert type_ids.tolist() == [[0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 0]]
    assert heard == sorted(heard) and heard[-1] == 1


def test_bare_objects(fails):
    with fails("UNDEFINED", "not loaded"):
        GTensor.Tokenizer().encode("cat")
    with fails("STATE", "no tokenizer"):
        GTensor.DecodeStream().push(0)
    assert GTensor.DecodeStream().flush() == ""
    assert GTensor.Encoding().get_ids() == GTensor.Encoding().get_tokens() == []


def test_none_in_a_batch(tokenizer, fails):
    with fails("ARGUMENT", "text 1 is missing"):
        tokenizer.encode_batch(["cat", None], None, 0, Flags.NONE, None)
