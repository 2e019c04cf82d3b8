gjs_dir = get_option('prefix') / get_option('datadir') / package_name / 'gjs'

gjs_sources = files(
  'arguments.js',
  'arrays.js',
  'calls.js',
  'files.js',
  'main.js',
  'memory.js',
  'model.js',
  'modules.js',
  'tasks.js',
  'tensors.js',
  'values.js',
)

gjs_module = custom_target(
  'gjs-generated',
  input: [gir[0], operator_registry[2], 'idiom.d.ts', gjs_sources],
  output: ['GTensorJs.js', 'gtensor.js', 'gtensor.d.ts'],
  command: [generate_layers, 'gjs', '@OUTDIR@', '@INPUT@'],
  depend_files: layer_generator_modules,
  install: true,
  install_dir: gjs_dir,
)

print_uri = [python, '-c', 'import pathlib, sys; print(pathlib.Path(sys.argv[1]).as_uri(), end="")']
locator_template = files('GTensorJs-1.0.gir.in')
compile_locator = [find_program('g-ir-compiler', native: true), '@INPUT@', '--output', '@OUTPUT@']
built_location = {'FOLDER': run_command(print_uri, meson.current_build_dir(), check: true).stdout()}

# This typelib says where the installed module is.
custom_target(
  'gjs-installed-locator',
  input: configure_file(
    input: locator_template,
    output: '@BASENAME@',
    configuration: {'FOLDER': run_command(print_uri, gjs_dir, check: true).stdout()},
  ),
  output: 'GTensorJs-1.0.typelib',
  command: compile_locator,
  install: true,
  install_dir: get_option('libdir') / 'girepository-1.0',
)
