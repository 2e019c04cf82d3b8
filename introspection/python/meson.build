python_dep = dependency('python3', version: '>= 3.11', method: 'pkg-config', required: get_option('python'))
pygobject_dep = dependency('pygobject-3.0', version: '>= 3.42', required: get_option('python'))
has_python = python_dep.found() and pygobject_dep.found()
if not has_python
  subdir_done()
endif

# The extension has the stable ABI, so one folder serves every Python from 3.11 on.
python_dir = get_option('python_dir')
python_packages = ['gi', 'gtensor', '_gtensor']

python_operators = custom_target(
  'python-operators',
  input: operator_registry[2],
  output: ['operators.h', 'operators.c'],
  command: [python, '-B', files('generator/write_operators.py'), '@INPUT@', '@OUTPUT@'],
  depend_files: 'generator/operator_table.py',
)

python_extension = shared_module(
  '_gtensor_native',
  python_operators,
  'native/arguments.c',
  'native/attributes.c',
  'native/buffer.c',
  'native/capsule.c',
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
  install_subdir(package, install_dir: python_dir, exclude_directories: ['__pycache__', 'overrides/__pycache__'])
endforeach

subdir('gi-stubs/repository')

alias_target('python', gir[1], python_links, python_stubs)
