library_sources += files(
  'bert.c',
  'builder.c',
  'layers.c',
  'networks.c',
  'resnet.c',
  'vit.c',
)
