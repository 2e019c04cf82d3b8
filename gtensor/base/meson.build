library_sources += files(
  'allocator.c',
  'crew.c',
  'dtype.c',
  'error.c',
  'object.c',
  'threads.c',
)
