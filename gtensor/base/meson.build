library_sources += files(
  'allocator.c',
  'dtype.c',
  'error.c',
  'object.c',
  'threads.c',
)
