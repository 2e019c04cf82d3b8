library_sources += files(
  'archive.c',
  'bytes.c',
  'dlpack.c',
  'draft.c',
  'foreign.c',
  'formats.c',
  'hub-cache.c',
  'image-container.c',
  'image.c',
  'json.c',
  'layout.c',
  'npy.c',
  'npz-read.c',
  'npz-write.c',
  'outline.c',
  'safetensors.c',
  'shards.c',
  'sink.c',
  'source.c',
  'temporary.c',
  'zip.c',
)

if has_images
  subdir('decoders')
endif
