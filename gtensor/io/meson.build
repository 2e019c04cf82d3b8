library_sources += files(
  'archive.c',
  'bytes.c',
  'image.c',
  'safetensors.c',
)
