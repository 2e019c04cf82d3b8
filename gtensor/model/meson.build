library_sources += files(
  'graph.c',
  'onnx/activation.c',
  'onnx/apply.c',
  'onnx/convolution.c',
  'onnx/creation.c',
  'onnx/elementwise.c',
  'onnx/expect.c',
  'onnx/families.c',
  'onnx/indexing.c',
  'onnx/ngrams.c',
  'onnx/normalization.c',
  'onnx/pooling.c',
  'onnx/product.c',
  'onnx/random.c',
  'onnx/rearrange.c',
  'onnx/reduction.c',
  'onnx/selection.c',
  'onnx/signal.c',
  'onnx/views.c',
  'onnx/window.c',
  'passes/passes.c',
  'step.c',
)

onnx_messages = custom_target(
  input: 'import/onnx.proto',
  output: ['onnx.pb-c.c', 'onnx.pb-c.h'],
  command: [
    find_program('protoc-c'),
    '--proto_path=@CURRENT_SOURCE_DIR@/import',
    '--c_out=@OUTDIR@',
    'onnx.proto',
  ],
)
library_sources += onnx_messages[0]
generated_headers += onnx_messages[1]
