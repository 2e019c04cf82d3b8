"""Files that the safetensors package wrote."""

import pytest
import torch
from bridge import DTYPES, DType, GTensor
from safetensors.torch import save_file


@pytest.mark.parametrize("name", [*(name for name in DTYPES if name != "complex128"), "bfloat16"])
def test_safetensors_dtype(name, tmp_path):
    matrix = torch.arange(15).reshape(3, 5).to(getattr(torch, name))
    tensors = {"matrix": matrix, "vide é": matrix[:0].clone(), "scalar": matrix[1, 1].clone()}
    save_file(tensors, tmp_path / "file", {"note": "naïve\n😀"})

    archive = GTensor.Archive.new_from_file(str(tmp_path / "file"))
    assert archive.get_metadata() == {"note": "naïve\n😀"}
    assert sorted(archive.get_names()) == sorted(tensors)
    for key, expected in tensors.items():
        tensor = archive.get_tensor(key)
        assert tensor.get_dtype() == getattr(DType, name.upper())
        assert tensor.get_sizes() == list(expected.shape)
        assert list(tensor.to_bytes().get_data() or b"") == (
            expected.flatten().view(torch.uint8).tolist()
        )
