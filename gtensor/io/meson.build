library_sources += files(
  'archive.c',
  'bytes.c',
  'image-container.c',
  'image.c',
  'safetensors.c',
)
