"""The Python layer with the current PyGObject and NumPy, and its exchange with PyTorch."""

import gc
import sys

import numpy as np
import pytest
import torch
from bridge import DTYPES, GTensor, Tensor
from programs import SOURCE, run

import gtensor

N_FLOATS = 64 << 20


def test_the_idiom_on_these_versions():
    names = ("idiom", "exchange", "containers")
    process = run(
        sys.executable, "-m", "pytest", *(SOURCE / f"tests/python/test_{name}.py" for name in names)
    )
    assert process.returncode == 0, process.stdout
    # Debian's PyGObject skips the test of asyncio, so it has to run here.
    assert "no asyncio support" not in process.stdout


@pytest.mark.parametrize("name", [*DTYPES, "bfloat16"])
def test_every_dtype_both_ways(name):
    theirs = torch.arange(12).reshape(3, 4).to(getattr(torch, name)).T[1:]
    ours = gtensor.from_dlpack(theirs)
    assert (str(ours.dtype), ours.tolist()) == (name, theirs.tolist())
    back = torch.from_dlpack(ours)
    assert (back.dtype, back.data_ptr(), back.stride()) == (
        theirs.dtype,
        theirs.data_ptr(),
        theirs.stride(),
    )


def test_legacy_capsules():
    theirs = torch.zeros(2)
    ours = gtensor.from_dlpack(torch.utils.dlpack.to_dlpack(theirs))
    torch.from_dlpack(ours.__dlpack__())[1] = 3
    assert theirs.tolist() == [0, 3]


@pytest.mark.parametrize("library", [np, torch])
def test_256_megabytes_are_not_copied(library):
    ours = Tensor.empty(N_FLOATS)
    used = GTensor.get_used_memory()
    theirs = library.from_dlpack(ours)
    back = gtensor.from_dlpack(theirs, copy=False)
    assert GTensor.get_used_memory() == used
    ours[0], theirs[-1], back[1] = 1, 2, 3
    assert [[float(side[i]) for i in (0, -1, 1)] for side in (ours, theirs, back)] == [
        [1, 2, 3]
    ] * 3
    ours.release()
    del theirs
    gc.collect()
    assert back[-1].item() == 2


def test_pytorch_cannot_take_its_memory_away():
    theirs, other = torch.ones(1 << 20), torch.ones(1 << 20, dtype=torch.bfloat16)
    tensors = [gtensor.from_dlpack(theirs), gtensor.asarray(other)]
    with pytest.raises(RuntimeError, match="not resizable"):
        theirs.resize_(1 << 22)
    other.set_(torch.zeros(1, dtype=torch.bfloat16))
    del theirs
    assert [tensor.sum().item() for tensor in tensors] == [1 << 20] * 2


def test_pytorch_cannot_grow_ours():
    ours = Tensor.ones(4)
    with pytest.raises(RuntimeError, match="not resizable"):
        torch.from_dlpack(ours).resize_(1000)
    assert ours.tolist() == [1] * 4


def test_views_that_pytorch_cannot_hold():
    ours = Tensor([[1, 2], [3, 4]])
    assert torch.from_dlpack(ours[::-1]).tolist() == [[3, 4], [1, 2]]
    torch.from_dlpack(ours.flip(0)[:1, :])[0, 0] = 9
    assert ours.tolist() == [[1, 2], [9, 4]]


def test_lazy_views_of_pytorch():
    conjugate = torch.tensor([1 + 2j]).conj()
    assert (gtensor.asarray(conjugate).item(), Tensor(conjugate.imag).item()) == (1 - 2j, -2)
    assert gtensor.from_dlpack(conjugate.imag, copy=True).item() == -2
    with pytest.raises(BufferError, match="without a copy"):
        gtensor.from_dlpack(conjugate.imag, copy=False)


def test_what_cannot_be_taken():
    with pytest.raises(BufferError, match="detach"):
        gtensor.asarray(torch.ones(1, requires_grad=True))
    with pytest.raises(BufferError, match="8 bits"):
        gtensor.from_dlpack(torch.ones(1).to(torch.float8_e5m2))


def test_the_read_only_flag_with_numpy():
    array = np.arange(3)
    array.flags.writeable = False
    ours = gtensor.from_dlpack(array)
    assert not ours.get_storage().is_writable()
    back = np.from_dlpack(ours)
    assert np.shares_memory(back, array)
    assert not back.flags.writeable


def test_it_can_be_imported_first_where_conda_has_its_own_glib():
    process = run(sys.executable, "-c", "import gtensor; print(gtensor.ones(2).tolist())")
    assert (process.stdout, process.stderr) == ("[1.0, 1.0]\n", "")
