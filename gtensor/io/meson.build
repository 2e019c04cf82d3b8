library_sources += files(
  'archives/archive.c',
  'archives/foreign.c',
  'archives/formats.c',
  'archives/json-members.c',
  'archives/layout.c',
  'archives/npy.c',
  'archives/npz-read.c',
  'archives/npz-write.c',
  'archives/safetensors.c',
  'archives/shards.c',
  'archives/zip.c',
  'config-file.c',
  'dlpack.c',
  'files/atomic-file.c',
  'files/bytes.c',
  'files/hub-cache.c',
  'files/sink.c',
  'files/source.c',
  'files/temporary.c',
  'hub/fetch.c',
  'hub/listing.c',
  'hub/options.c',
  'images/image-container.c',
  'images/image.c',
  'json.c',
  'outline.c',
)

if has_images
  subdir('images/decoders')
endif
