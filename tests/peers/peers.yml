# The libraries that the peers suite and the benchmarks compare with, as CPU builds.
channels: [conda-forge]
dependencies:
  - python=3.12
  - array-api-strict
  - distributed
  - numpy
  - onnx
  - onnxruntime=*=*cpu*
  - onnxscript
  - pygobject
  - pytest
  - pytorch-cpu
  - safetensors
  - scikit-image
  - scipy
  - timm
  - transformers
