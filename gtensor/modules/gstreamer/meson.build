# A GStreamer plugin, on the public API.
module_targets += shared_module(
  'gstgtensor',
  'element.c',
  'utterances.c',
  '../../tasks/transcription/voice-activity.c',
  c_args: ['-DG_LOG_DOMAIN="GTensor"', '-DPACKAGE="gtensor"', '-DVERSION="@0@"'.format(meson.project_version())],
  dependencies: [gtensor_dep, gstreamer_deps, math_dep],
  implicit_include_directories: false,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0',
  install_rpath: '$ORIGIN/..',
)
