"""The chat suite's GGUF files and its llama.cpp, made in the user's cache on first use."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from packages import CACHE

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
# Llama 3.2 1B's layers, with SmolLM2's vocabulary: 1.07 billion parameters.
LARGE = {
    "hidden_size": 2048,
    "intermediate_size": 8192,
    "num_hidden_layers": 16,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
}
QUANTIZE = """import llama_cpp, sys
options = llama_cpp.llama_model_quantize_default_params()
options.ftype = llama_cpp.LLAMA_FTYPE_MOSTLY_Q4_K_M
sys.exit(llama_cpp.llama_model_quantize(*map(str.encode, sys.argv[1:]), options))"""


def get_llama_python():
    """pip compiles llama.cpp for this machine. conda-forge's build has no vector instructions."""
    python = CACHE / "llama-cpp/bin/python"
    if not python.exists() or subprocess.call([python, "-c", "import llama_cpp"]) != 0:
        subprocess.check_call([sys.executable, "-m", "venv", python.parents[1]])
        subprocess.check_call([python, "-m", "pip", "install", "--quiet", "llama-cpp-python"])
    return python


def write_large(folder):
    from bridge import GTensor, Tensor
    from programs import fetch

    shutil.copytree(fetch(SMOLLM2), folder, ignore=shutil.ignore_patterns("*.safetensors"))
    config = json.loads((folder / "config.json").read_text()) | LARGE
    (folder / "config.json").write_text(json.dumps(config))
    width, inner, keys = LARGE["hidden_size"], LARGE["intermediate_size"], 512
    layer = {
        f"self_attn.{x}_proj": [n, width]
        for x, n in zip("qkvo", [width, keys, keys, width], strict=True)
    }
    layer |= {
        "mlp.gate_proj": [inner, width],
        "mlp.up_proj": [inner, width],
        "mlp.down_proj": [width, inner],
    }
    layer |= {"input_layernorm": [width], "post_attention_layernorm": [width]}
    shapes = {"embed_tokens": [config["vocab_size"], width], "norm": [width]}
    for i in range(LARGE["num_hidden_layers"]):
        shapes |= {f"layers.{i}.{name}": sizes for name, sizes in layer.items()}

    GTensor.Generator.get_default().reseed(0)
    archive = GTensor.Archive.new()
    for name, sizes in shapes.items():
        weight = Tensor.randn(sizes) * 0.02 + (len(sizes) == 1)
        archive[f"model.{name}.weight"] = weight.cast("bfloat16")
    archive.save_to_file(str(folder / "model.safetensors"), GTensor.ArchiveFormat.AUTO)


def get_file(model, kind):
    """Of "SmolLM2" or "1B". llama.cpp makes the Q4_K_M, and gtensor quantize the others."""
    from programs import BUILD, fetch

    path = CACHE / f"language-models/{model}-{kind}.gguf"
    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        folder = fetch(SMOLLM2) if model == "SmolLM2" else Path(scratch, "model")
        if model != "SmolLM2":
            write_large(folder)
        made = Path(scratch, "made.gguf")
        options = ["--type", "f16" if kind == "Q4_K_M" else kind.lower(), "--output", made]
        subprocess.check_call([BUILD / "gtensor/cli/gtensor", "quantize", folder, *options])
        if kind == "Q4_K_M":
            half = made.rename(made.with_stem("half"))
            subprocess.run(
                [get_llama_python(), "-c", QUANTIZE, half, made], capture_output=True, check=True
            )
        return made.rename(path)
