gjs_dir = get_option('prefix') / get_option('datadir') / package_name / 'gjs'

gjs_module = [
  custom_target(
    'gjs-generated',
    input: [gir[0], operator_registry[2], 'idiom.d.ts'],
    output: ['signatures.js', 'namespace.js', 'gtensor.d.ts'],
    command: [generate_layers, 'gjs', '@OUTDIR@', '@INPUT@'],
    depend_files: layer_generator_modules,
    install: true,
    install_dir: gjs_dir,
  ),
]

foreach name : ['arguments', 'arrays', 'calls', 'files', 'gtensor', 'memory', 'model', 'modules', 'tensors', 'values']
  gjs_module += import('fs').copyfile(name + '.js', install: true, install_dir: gjs_dir)
endforeach

print_uri = [python, '-c', 'import pathlib, sys; print(pathlib.Path(sys.argv[1]).as_uri(), end="")']
locator_template = files('GTensorJs-1.0.gir.in')
compile_locator = [find_program('g-ir-compiler', native: true), '@INPUT@', '--output', '@OUTPUT@']
built_module_path = meson.current_build_dir() / 'gtensor.js'

# This typelib says where the installed module is.
custom_target(
  'gjs-installed-locator',
  input: configure_file(
    input: locator_template,
    output: '@BASENAME@',
    configuration: {'URI': run_command(print_uri, gjs_dir / 'gtensor.js', check: true).stdout()},
  ),
  output: 'GTensorJs-1.0.typelib',
  command: compile_locator,
  install: true,
  install_dir: get_option('libdir') / 'girepository-1.0',
)
