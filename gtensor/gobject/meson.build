header_dir = get_option('includedir') / package_name / 'gtensor' / 'gobject'

# Each has a header and a source.
classes = [
  'g-tensor-error',
  'g-tensor-progress',
  'g-tensor-registry',
  'g-tensor-runtime',
  'io/g-tensor-archive',
  'io/g-tensor-audio',
  'io/g-tensor-audio-reader',
  'io/g-tensor-dlpack',
  'io/g-tensor-hub',
  'io/g-tensor-image',
  'model/g-tensor-model',
  'model/g-tensor-model-run',
  'model/g-tensor-node-timing',
  'model/g-tensor-port',
  'speech/g-tensor-segment',
  'speech/g-tensor-synthesizer',
  'speech/g-tensor-transcriber',
  'speech/g-tensor-transcript',
  'tasks/g-tensor-chat',
  'tasks/g-tensor-detection',
  'tasks/g-tensor-generation-task',
  'tasks/g-tensor-image-classifier',
  'tasks/g-tensor-image-filter',
  'tasks/g-tensor-image-task',
  'tasks/g-tensor-message',
  'tasks/g-tensor-object-detector',
  'tasks/g-tensor-prediction',
  'tasks/g-tensor-quantize-model',
  'tasks/g-tensor-text-classifier',
  'tasks/g-tensor-text-embedder',
  'tasks/g-tensor-text-generator',
  'tasks/g-tensor-text-task',
  'tensor/g-dnnl-tensor',
  'tensor/g-opaque-tensor',
  'tensor/g-quantized-tensor',
  'tensor/g-sparse-coo-tensor',
  'tensor/g-sparse-csr-tensor',
  'tensor/g-storage',
  'tensor/g-tensor',
  'tensor/g-tensor-apply',
  'tensor/g-tensor-data',
  'tensor/g-tensor-generator',
  'tensor/g-tensor-mutation',
  'tensor/g-tensor-opaque-buffer',
  'tensor/g-tensor-print',
  'tensor/g-tensor-quantizer',
  'tensor/g-tensor-scalar',
  'tensor/g-tensor-type-info',
  'text/g-tensor-decode-stream',
  'text/g-tensor-encoding',
  'text/g-tensor-tokenizer',
  'training/g-tensor-batch-norm',
  'training/g-tensor-conv',
  'training/g-tensor-custom-function',
  'training/g-tensor-dropout',
  'training/g-tensor-embedding',
  'training/g-tensor-gradient',
  'training/g-tensor-group-norm',
  'training/g-tensor-layer-norm',
  'training/g-tensor-linear',
  'training/g-tensor-module',
  'training/g-tensor-module-state',
  'training/g-tensor-optimizer',
  'training/g-tensor-optimizer-state',
  'training/g-tensor-sequential',
  'value/g-ivalue',
  'value/g-ivalue-containers',
  'value/g-ivalue-data',
  'value/g-ivalue-gvalue',
  'value/g-ivalue-objects',
  'value/g-ivalue-variant',
  'value/g-tensor-alias',
  'value/g-tensor-future',
  'value/g-tensor-rref',
  'value/g-weak-ivalue',
]

private_headers = [
  'call-private.h',
  'generation-private.h',
  'generator-private.h',
  'ivalue-private.h',
  'job-private.h',
  'model-private.h',
  'module-private.h',
  'optimizer-private.h',
  'options-private.h',
  'relay-private.h',
  'sparse-private.h',
  'task-private.h',
  'tensor-list-private.h',
  'tokenizer-private.h',
  'transcriber-private.h',
  'transcript-private.h',
  'vfunc-private.h',
  'wrapper-private.h',
]

private_sources = files(
  'call.c',
  'relay.c',
  'speech/transcript-request.c',
  'tasks/options.c',
  'tasks/reply-request.c',
  'training/layer.c',
  'wrapper.c',
)

written_headers = []
written_sources = []
foreach name : ['tensor/g-tensor-dtype'] + classes
  written_headers += files(name + '.h')
  install_headers(name + '.h', install_dir: header_dir / fs.parent(name))
endforeach
foreach name : classes
  written_sources += files(name + '.c')
endforeach
written_sources += files('training/g-tensor-module-forward.c')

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
