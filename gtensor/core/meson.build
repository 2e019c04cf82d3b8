library_sources += files(
  'opaque.c',
  'overlap.c',
  'shape.c',
  'storage.c',
  'tensor.c',
)
