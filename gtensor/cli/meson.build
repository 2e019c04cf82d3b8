gtensor_command = executable(
  'gtensor',
  'bench.c',
  'info.c',
  'inputs.c',
  'main.c',
  'run.c',
  'text.c',
  dependencies: gtensor_dep,
  install: true,
  install_rpath: '$ORIGIN' / '..' / get_option('libdir'),
)
