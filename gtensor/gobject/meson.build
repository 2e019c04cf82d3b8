header_dir = get_option('includedir') / package_name / 'gtensor' / 'gobject'

# Each has a header and a source.
classes = [
  'g-dnnl-tensor',
  'g-ivalue',
  'g-ivalue-containers',
  'g-ivalue-data',
  'g-ivalue-gvalue',
  'g-ivalue-objects',
  'g-ivalue-variant',
  'g-opaque-tensor',
  'g-sparse-coo-tensor',
  'g-sparse-csr-tensor',
  'g-storage',
  'g-tensor',
  'g-tensor-alias',
  'g-tensor-apply',
  'g-tensor-archive',
  'g-tensor-batch-norm',
  'g-tensor-conv',
  'g-tensor-custom-function',
  'g-tensor-data',
  'g-tensor-dlpack',
  'g-tensor-dropout',
  'g-tensor-embedding',
  'g-tensor-error',
  'g-tensor-future',
  'g-tensor-generator',
  'g-tensor-gradient',
  'g-tensor-group-norm',
  'g-tensor-image',
  'g-tensor-layer-norm',
  'g-tensor-linear',
  'g-tensor-model',
  'g-tensor-model-run',
  'g-tensor-module',
  'g-tensor-module-state',
  'g-tensor-mutation',
  'g-tensor-node-timing',
  'g-tensor-opaque-buffer',
  'g-tensor-optimizer',
  'g-tensor-optimizer-state',
  'g-tensor-port',
  'g-tensor-print',
  'g-tensor-progress',
  'g-tensor-quantizer',
  'g-tensor-registry',
  'g-tensor-rref',
  'g-tensor-runtime',
  'g-tensor-scalar',
  'g-tensor-sequential',
  'g-tensor-type-info',
  'g-weak-ivalue',
]

private_headers = [
  'call-private.h',
  'generator-private.h',
  'ivalue-private.h',
  'job-private.h',
  'model-private.h',
  'module-private.h',
  'optimizer-private.h',
  'sparse-private.h',
  'tensor-list-private.h',
  'vfunc-private.h',
  'wrapper-private.h',
]

private_sources = files(
  'call.c',
  'layer.c',
  'wrapper.c',
)

written_headers = files('g-tensor-dtype.h')
written_sources = []
foreach name : classes
  written_headers += files(name + '.h')
  written_sources += files(name + '.c')
endforeach
install_headers(written_headers, install_dir: header_dir)

version_header = configure_file(
  input: 'g-tensor-version.h.in',
  output: 'g-tensor-version.h',
  configuration: {'MAJOR': version[0], 'MINOR': version[1], 'MICRO': version[2]},
  install_dir: header_dir,
)

family_headers = []
family_sources = []
foreach family : operator_families
  family_headers += 'g-tensor-' + fs.name(family) + '.h'
  family_sources += 'g-tensor-' + fs.name(family) + '.c'
endforeach

operator_headers = custom_target(
  'operator-headers',
  input: operator_tables,
  output: ['g-tensor-choices.h', 'g-tensor-operators.h'] + family_headers,
  command: [generate_operators, 'headers', '@OUTDIR@', '@INPUT@'],
  depend_files: generator_modules,
  install: true,
  install_dir: header_dir,
)

operator_wrappers = custom_target(
  'operator-wrappers',
  input: operator_tables,
  output: family_sources,
  command: [generate_operators, 'wrappers', '@OUTDIR@', '@INPUT@'],
  depend_files: generator_modules,
)

# gnome.mkenums() cannot read a generated header.
enum_types = []
foreach suffix : ['c', 'h']
  enum_types += custom_target(
    input: [written_headers, operator_headers[0]],
    output: 'g-tensor-enum-types.' + suffix,
    command: [
      find_program('glib-mkenums'),
      ['--template', files(f'g-tensor-enum-types.@suffix@.in')],
      ['--output', '@OUTPUT@', '@INPUT@'],
    ],
    install: suffix == 'h',
    install_dir: header_dir,
  )
endforeach

generated_headers += [operator_headers, enum_types[1]]
library_sources += [written_sources, operator_wrappers, enum_types[0], private_sources]
scanned_sources = [
  version_header,
  written_headers,
  written_sources,
  operator_headers,
  operator_wrappers,
  enum_types[1],
]
