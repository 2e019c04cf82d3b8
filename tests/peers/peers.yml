# The libraries that the peers suite and the benchmarks compare with, as CPU builds.
channels: [conda-forge]
dependencies:
  - python=3.12
  - array-api-strict
  - distributed
  - jsonschema
  - numpy
  - pip
  - pygobject
  - pytest
  - pytorch-cpu
  - safetensors
  - scikit-image
  - scikit-learn
  - scipy
  - timm
  - transformers
  # Newer than conda-forge's, whose reference has faults that were since corrected.
  - pip:
      - gguf
      - onnx==1.24.0
      - onnxruntime==1.32.0
      - onnxruntime-genai==0.18.0
      - onnxscript
