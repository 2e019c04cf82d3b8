"""Speech whose words are known: a Piper voice reads the plain sentences of Debian's licences."""

import difflib
import re
from pathlib import Path

import numpy as np
from bridge import GTensor
from programs import fetch
from tiny_speech import write_wav

VOICES = "rhasspy/piper-voices"
VOICE = f"{VOICES}/en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
# In seconds, after a sentence.
PAUSES = [0, 0, 0, 0, 0.3, 0.3, 0.6, 1, 1.5, 4]


def list_sentences():
    folder = Path("/usr/share/common-licenses")
    text = " ".join(" ".join((folder / name).read_text().split()) for name in ("GPL-3", "GFDL-1.3"))
    sentences = dict.fromkeys(re.split(r"(?<=\.) ", text))
    return [x for x in sentences if re.fullmatch(r"[A-Z][a-z ][a-zA-Z ,']{30,220}\.", x)]


def load_voice(name=VOICE):
    voice = GTensor.Synthesizer.new_from_file(fetch(name))
    voice.variation = 0
    return voice


def record(path, seconds):
    """Writes at least so much speech. Gives each sentence the time of its end, and its pause."""
    voice, random = load_voice(), np.random.default_rng(0)
    pieces, ends, time = [], {}, 0
    for sentence in list_sentences():
        if time >= seconds:
            break
        sound = np.trim_zeros(np.asarray(voice.speak(sentence)), "b")
        pause = round((0.2 + random.choice(PAUSES)) * voice.sample_rate)
        ends[sentence] = time + len(sound) / voice.sample_rate, pause / voice.sample_rate
        pieces.append(np.pad(sound.clip(-0.99, 0.99), (0, pause)))
        time += len(pieces[-1]) / voice.sample_rate
    assert time >= seconds
    write_wav(path, np.concatenate(pieces), voice.sample_rate)
    return ends


def split_words(text):
    return re.findall(r"\w+", text.lower().replace("'", ""))


def word_error_rate(spoken, written):
    """The edit distance over the count of spoken words."""
    spoken, written = split_words(spoken), np.array(split_words(written))
    row = places = np.arange(len(written) + 1)
    for i, word in enumerate(spoken, 1):
        row = np.r_[i, np.minimum(row[1:] + 1, row[:-1] + (written != word))]
        row = np.minimum.accumulate(row - places) + places
    return row[-1] / len(spoken)


def find_lost_or_doubled(spoken, written):
    """The places in the written words where some are missing or extra, and not just misheard."""
    matcher = difflib.SequenceMatcher(None, split_words(spoken), split_words(written), False)
    gaps = [each for each in matcher.get_opcodes() if each[0] in ("insert", "delete")]
    return {place for *_, start, end in gaps for place in (start, end)}
