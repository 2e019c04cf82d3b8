library_sources += files(
  'allocator.c',
  'crew.c',
  'dtype.c',
  'error.c',
  'lock.c',
  'object.c',
  'quota.c',
  'room.c',
  'team.c',
  'text-hash.c',
  'threads.c',
  'workers.c',
)
