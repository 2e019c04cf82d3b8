library_sources += files(
  'engine.c',
  'history.c',
  'leaf.c',
  'node.c',
  'parts.c',
  'saved.c',
  'sum.c',
)
