library_sources += files(
  'allocator.c',
  'crew.c',
  'dtype.c',
  'error.c',
  'object.c',
  'quota.c',
  'text-hash.c',
  'threads.c',
)
