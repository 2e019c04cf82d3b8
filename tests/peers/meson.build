peer_pytest = find_program(meson.current_source_dir() / 'pytest')

# These print the example network's logits for an input from a file, as logits.js and logits.py do.
executable('logits-c', 'logits.c', resnet_c, dependencies: gtensor_dep)
if has_vala
  executable('logits-vala', 'logits.vala', resnet_vala, dependencies: vala_dep)
endif

executable('schema-driver', 'schema-driver.c', dependencies: internal_dep)
executable('render-template', 'text/render-template.c', dependencies: internal_dep)

executable('language-logits', 'language-logits.c', dependencies: internal_dep)
executable('speech-driver', 'speech-driver.c', dependencies: internal_dep)

peer_tests = [
  'array_api',
  'autograd',
  'distributed',
  'files',
  'gguf',
  'gradients',
  'higher_derivatives',
  'hub',
  'huge',
  'linalg',
  'onnx/attention',
  'onnx/caches',
  'onnx/conformance',
  'onnx/fusion',
  'onnx/import',
  'onnx/layers',
  'onnx/math',
  'onnx/microsoft',
  'onnx/microsoft_attention',
  'onnx/microsoft_quantized',
  'onnx/narrow_graphs',
  'onnx/passes_over_memory',
  'onnx/precision',
  'onnx/random_graphs',
  'onnx/subgraphs',
  'onnx/versions',
  'onnx/winograd',
  'python',
  'resnet',
  'search',
  'sparse',
  'subscripts',
  'tasks/exported_decoders',
  'tasks/language_models',
  'tasks/networks',
  'tasks/quantize',
  'tasks/sampling',
  'tasks/task_precision',
  'tasks/whisper',
  'text/schema',
  'text/templates',
  'text/tokenizer',
  'training',
  'type_info',
]

foreach name : peer_tests
  script = files(fs.parent(name) / 'test_' + fs.name(name) + '.py')
  suites = ['peers', name.underscorify()]
  test('peers/' + name, peer_pytest, args: script, suite: suites, env: test_env, timeout: 600)
endforeach

foreach isa, traits : instruction_sets
  # The tests in C cover the extensions.
  if 'extends' in traits
    continue
  endif
  test(
    'peers/operators ' + isa,
    peer_pytest,
    args: files('test_operators.py'),
    suite: ['peers', 'operators-' + isa],
    env: test_env + {'GTENSOR_ISA': isa},
    # The longest start first.
    priority: 1,
    timeout: 900,
  )
endforeach
