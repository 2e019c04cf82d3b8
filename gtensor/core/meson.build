library_sources += files(
  'generator.c',
  'opaque.c',
  'overlap.c',
  'shape.c',
  'storage.c',
  'tensor.c',
)
