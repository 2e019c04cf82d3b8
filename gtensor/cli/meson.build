bindir = get_option('prefix') / get_option('bindir')

gtensor_command = executable(
  'gtensor',
  'bench.c',
  'info.c',
  'inputs.c',
  'main.c',
  'picture.c',
  'run.c',
  'tasks/classify.c',
  'tasks/detect.c',
  'tasks/embed.c',
  'tasks/fetch.c',
  'tasks/filter.c',
  'tasks/json-output.c',
  'tasks/task.c',
  'tasks/tokenize.c',
  'tasks/waiting.c',
  'text.c',
  dependencies: [gtensor_dep, json_dep],
  install: true,
  install_rpath: '$ORIGIN' / run_command(print_relative_path, libdir, bindir, check: true).stdout(),
)
