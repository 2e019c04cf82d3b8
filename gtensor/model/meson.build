library_sources += files(
  'graph.c',
  'onnx/families.c',
  'passes/passes.c',
  'step.c',
)
