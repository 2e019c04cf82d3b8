library_sources += files(
  'generator.c',
  'opaque.c',
  'overlap.c',
  'shape.c',
  'sparse.c',
  'storage.c',
  'tensor.c',
)
