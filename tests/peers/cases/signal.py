from functools import partial

import numpy as np
import pytest
import torch
from bridge import GTensor, from_numpy, to_numpy
from case_table import COMPLEXES, FLOATS, INEXACT, N, T, case, check
from gi.repository import GLib


def by_numpy(function):
    """Computes in double precision, and rounds to the precision that PyTorch gives."""

    def reference(a, n=None, dim=-1, norm="backward", **several):
        if function.__name__.endswith("n"):
            n = several.get("sizes")
            dim = several.get("dims", range(-len(n or a.shape), 0))
        wide = a.astype(np.complex128 if a.dtype.kind == "c" else np.float64)
        if wide.shape == (0,):  # NumPy's irfft would read uninitialised memory
            wide = np.zeros(1, wide.dtype)
        result = function(wide, n, dim, norm)
        if a.dtype in (np.float64, np.complex128):
            return result
        return result.astype(np.complex64 if result.dtype.kind == "c" else np.float32)

    return reference


for name in "fft", "ifft", "rfft", "irfft", "hfft", "ihfft":
    dtypes = ["bool", "int16", *(FLOATS if name in ("rfft", "ihfft") else INEXACT)]
    transform = partial(case, name, by_numpy(getattr(np.fft, name)), dtypes=dtypes)
    # Powers of two, other small factors, and a prime that takes Bluestein's method.
    for length in 2, 16, 60, 17, 37, 74, 400:
        transform(T(N, length))
    transform(T(7, N, 2), dim=0, norm="ortho")
    transform(T(N, 9, 2), n=5, dim=-2, norm="forward")
    transform(T(N, 4), n=21)
    transform(T(N, 20), n=80)
    transform(T(N, 4), n=12)
    transform(T(N), n=4)
    transform(T(4), n=1)

for name in "fftn", "ifftn", "rfftn", "irfftn":
    dtypes = ["int16", *(FLOATS if name == "rfftn" else INEXACT)]
    transform = partial(case, name, by_numpy(getattr(np.fft, name)), dtypes=dtypes)
    transform(T(6))
    transform(T(3, 4, 5))
    transform(T(N, 4, 5), sizes=[6, 3], norm="ortho")
    transform(T(5, N, 40), dims=[2, 0], norm="forward")
    transform(T(5, N, 4), sizes=[-1, 7], dims=[0, -1])

for name in "fftshift", "ifftshift":
    shift = partial(case, name, lambda a, dims=None, name=name: getattr(np.fft, name)(a, dims))
    shift(T(N, 4, 5))
    shift(T(N, 4, 5), [-1, 0])


def list_frequencies(name, n, d=1.0, dtype="float32"):
    return getattr(np.fft, name)(n, d).astype(dtype)


for name in "fftfreq", "rfftfreq":
    for n in 1, 2, 7:
        case(name, partial(list_frequencies, name), n, dtypes=["float32"])
    case(name, partial(list_frequencies, name), 400, 1 / 16000, "float64", dtypes=["float32"])


def make_window(name, *args, dtype="float32"):
    return getattr(torch, name)(*args, dtype=torch.float64).numpy().astype(dtype)


for name in (f"{each}_window" for each in ("hann", "hamming", "blackman", "bartlett", "kaiser")):
    window = partial(case, name, partial(make_window, name), dtypes=["float32"])
    for length in 0, 1, 5, 400:
        window(length)
        window(length, False, dtype="float64")
    parameters = {"hamming_window": (0.6, 0.3), "kaiser_window": (300.0,)}.get(name, ())
    window(9, True, *parameters, dtype="float64")


def stft(signal, n_fft, window=None, **named):
    def convert(a):
        return torch.from_numpy(a.astype(np.result_type(a, np.float64)))

    # PyTorch takes one dimension of batches, and refuses an empty one.
    rows = signal.reshape(-1, signal.shape[-1])
    rows = convert(np.concatenate([rows, np.zeros((1, rows.shape[1]), rows.dtype)]))
    factors = None if window is None else convert(window)
    result = torch.stft(rows, n_fft, window=factors, return_complex=True, **named)[:-1].numpy()
    dtype = np.result_type(signal, np.complex64)
    return result.reshape(*signal.shape[:-1], *result.shape[1:]).astype(dtype)


short_time = partial(case, "stft", stft, dtypes=["int16", *INEXACT])
short_time(T(50), 16)
short_time(T(N, 300), 64, window=T(64))
short_time(T(N, 2, 41), 9, hop_length=5, window=T(9), normalized=True)
short_time(T(N, 40), 12, win_length=7, window=T(7), center=False)
short_time(T(N, 40), 12, win_length=4, pad_mode="constant", onesided=False)
short_time(T(N, 8), 8, hop_length=20, center=False)
short_time(T(N, 30), 8, window=T(8, dtype="complex64"), dtypes=["float32", *COMPLEXES])


def istft(spectra, n_fft, window=None, **named):
    rows = spectra.reshape(-1, *spectra.shape[-2:]).astype(np.complex128)
    rows = torch.from_numpy(np.concatenate([rows, np.zeros((1, *rows.shape[1:]))]))
    factors = None if window is None else torch.from_numpy(window.astype(np.float64))
    result = torch.istft(rows, n_fft, window=factors, **named)[:-1].numpy()
    return result.reshape(*spectra.shape[:-2], result.shape[-1]).astype(spectra.real.dtype)


inverse = partial(case, "istft", istft, dtypes=COMPLEXES)
inverse(T(9, 6), 16)
inverse(T(N, 2, 5, 7), 9, hop_length=5, window=T(9, low=1, dtype="float32"), normalized=True)
inverse(T(N, 7, 5), 12, hop_length=12, center=False)
inverse(T(N, 7, 5), 12, win_length=7, window=T(7, low=1, dtype="float64"), length=10)
inverse(T(N, 7, 5), 12, length=40)


@check("istft")
def a_signal_comes_back():
    signal = np.random.default_rng(0).normal(size=(2, 16000)).astype(np.float32)
    framing = {"hop_length": 160, "window": GTensor.Tensor.hann_window(400)}
    restored = from_numpy(signal).stft(400, **framing).istft(400, length=16000, **framing)
    np.testing.assert_allclose(to_numpy(restored), signal, atol=1e-5)


def mel_filters(n_fft, n_mels, sample_rate, f_min, f_max, dtype="float32"):
    ends = 2595 * np.log10(1 + np.array([f_min, f_max]) / 700)
    corners = 700 * (10 ** (np.linspace(*ends, n_mels + 2) / 2595) - 1)
    bins = np.fft.rfftfreq(n_fft, 1 / sample_rate)
    triangles = [np.interp(bins, corners[i : i + 3], [0, 1, 0]) for i in range(n_mels)]
    return np.stack(triangles, 1).astype(dtype)


# onnx/test_math.py compares the other variant with ONNX Runtime.
mel = partial(case, "mel_filters", mel_filters, dtypes=["float32"])
mel(400, 80, 16000, 0.0, 8000.0)
mel(63, 9, 22050, 300.0, 14000.0, dtype="float64")


@check("mel_filters")
def slaneys_filters_are_those_of_transformers():
    from transformers.audio_utils import mel_filter_bank

    for n_fft, *rest in (400, 128, 16000, 0.0, 8000.0), (512, 9, 22050, 1300.0, 9000.0):
        n_mels, rate, low, high = rest
        expected = mel_filter_bank(n_fft // 2 + 1, n_mels, low, high, rate, "slaney", "slaney")
        found = GTensor.Tensor.mel_filters(n_fft, *rest, "slaney", "float64")
        np.testing.assert_allclose(to_numpy(found), expected, atol=1e-12)


@check("fft")
def complex_results_refuse_a_backward_pass():
    signal = from_numpy(np.arange(8.0))
    signal.requires_grad = True
    square = signal.reshape(2, 4)
    for spectrum in (
        *(signal.fft(), signal.ifft(), signal.rfft(), signal.ihfft(), signal.stft(4).istft(4)),
        *(square.fftn(), square.ifftn(), square.rfftn(), square.irfftn(), signal.stft(4)),
    ):
        with pytest.raises(GLib.Error, match="through complex numbers"):
            spectrum.abs().sum().backward()


@check("rfft")
def real_bins_have_numpys_phase():
    generator = np.random.default_rng(0)
    for length in 4, 17, 34, 400:
        signals = generator.normal(size=(20, length))
        phases = np.angle(to_numpy(from_numpy(signals).rfft()))
        np.testing.assert_allclose(phases, np.angle(np.fft.rfft(signals)), atol=1e-9)


@check("fft")
def quarter_turns_are_exact():
    assert to_numpy(from_numpy(np.arange(1.0, 5)).fft()).tolist() == [10, -2 + 2j, -2, -2 - 2j]


@check("stft")
def bad_arguments_are_named():
    signal = from_numpy(np.ones(8))
    for call, message in [
        (lambda: signal.fft(0), "“n” must be positive, not 0"),
        (lambda: signal[:1].irfft(), "“n” must be positive, not 0"),
        (lambda: signal.fft().rfft(), "complex128 is not supported"),
        (lambda: signal.stft(3), "“hop_length” must be positive"),
        (lambda: signal.stft(4, win_length=5), "“win_length” must be from 1 to 4"),
        (lambda: signal.stft(4, window=signal), r"“window” needs sizes \[4\]"),
        (lambda: signal.stft(9, center=False), "no frames of length 9"),
        (lambda: signal.fftn([2, 2], [0]), "differ in length"),
        (lambda: signal.stft(4).istft(8), "not those of the spectra of frames of length 8"),
        (lambda: signal.stft(4).istft(4, 5), "leave out a part"),
        (
            lambda: signal.stft(4).istft(4, 4, window=GTensor.Tensor.hann_window(4)),
            "leave out a part",
        ),
        (lambda: GTensor.Tensor.kaiser_window(4, beta=800), "“beta” must be from 0 to 700"),
        (lambda: GTensor.Tensor.mel_filters(8, 2, 100, 30, 20), "not a range of frequencies"),
    ]:
        with pytest.raises(GLib.Error, match=message):
            call()
