library_sources += files(
  'buffer.c',
  'compat.c',
  'convolution.c',
  'layout.c',
  'normalization.c',
  'pooling.c',
  'primitive.c',
  'weights.c',
)
