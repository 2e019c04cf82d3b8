library_sources += files(
  'graph.c',
  'onnx/convolution.c',
  'onnx/expect.c',
  'onnx/families.c',
  'onnx/normalization.c',
  'onnx/pooling.c',
  'onnx/window.c',
  'passes/passes.c',
  'step.c',
)
