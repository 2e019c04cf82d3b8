python_dep = dependency('python3', version: '>= 3.11', method: 'pkg-config', required: python_option)
pygobject_dep = dependency('pygobject-3.0', version: '>= 3.42', required: python_option)
has_python = python_dep.found() and pygobject_dep.found()
if not has_python
  subdir_done()
endif

# The Python that goes with the headers. The first on PATH is often another one, with no gi.
target_python = find_program(python_dep.get_variable('exec_prefix') / 'bin' / 'python3', 'python3', native: true)

python_dir = get_option('python_dir')
if python_dir == ''
  python_dir = run_command(target_python, files('install/print_site.py'), get_option('prefix'), check: true).stdout()
endif
python_dir = get_option('prefix') / python_dir
python_packages = ['gi', 'gtensor', '_gtensor']

python_operators = custom_target(
  'python-operators',
  input: operator_registry[2],
  output: ['operators.h', 'operators.c'],
  command: [python, '-B', files('generator/write_operators.py'), '@INPUT@', '@OUTPUT@'],
  depend_files: 'generator/operator_table.py',
)

# It has the stable ABI, so it serves every Python from 3.11 on.
python_extension = shared_module(
  '_gtensor_native',
  python_operators,
  'native/arguments.c',
  'native/attributes.c',
  'native/buffer.c',
  'native/capsule.c',
  'native/model.c',
  'native/module.c',
  'native/operator.c',
  'native/signs.c',
  'native/subscript.c',
  c_args: ['-DPy_LIMITED_API=0x030B0000', cc.get_supported_arguments('-fno-plt')],
  dependencies: [
    gtensor_dep,
    python_dep.as_system().partial_dependency(compile_args: true),
    pygobject_dep.as_system(),
  ],
  include_directories: 'native',
  gnu_symbol_visibility: 'hidden',
  name_prefix: '',
  name_suffix: 'abi3.so',
  install: true,
  install_dir: python_dir,
  install_rpath: '$ORIGIN' / run_command(print_relative_path, libdir, python_dir, check: true).stdout(),
)

# These make this folder of the build tree one that PYTHONPATH can name.
python_links = []
foreach package : python_packages
  python_links += custom_target(
    output: package + '.link',
    command: ['ln', '-sfn', meson.current_source_dir() / package, meson.current_build_dir() / package],
    capture: true,
    depends: python_extension,
    build_by_default: true,
  )
  install_subdir(
    package,
    install_dir: python_dir,
    exclude_directories: ['__pycache__', '_api/__pycache__', 'overrides/__pycache__'],
  )
endforeach
meson.add_devenv({'PYTHONPATH': meson.current_build_dir()}, method: 'prepend')
meson.add_install_script(target_python, files('install/byte_compile.py'), python_dir)

subdir('gi-stubs/repository')

alias_target('python', gir[1], python_links, python_stubs)
