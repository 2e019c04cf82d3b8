peer_pytest = find_program(meson.current_source_dir() / 'pytest')

# These print the example network's logits for an input from a file, as logits.js and logits.py do.
executable('logits-c', 'logits.c', resnet_c, dependencies: gtensor_dep)
if has_vala
  executable('logits-vala', 'logits.vala', resnet_vala, dependencies: vala_dep)
endif

peer_tests = [
  'array_api',
  'autograd',
  'distributed',
  'files',
  'gradients',
  'huge',
  'onnx_attention',
  'onnx_conformance',
  'onnx_fusion',
  'onnx_import',
  'onnx_layers',
  'onnx_math',
  'onnx_random_graphs',
  'onnx_versions',
  'python',
  'resnet',
  'search',
  'sparse',
  'subscripts',
  'training',
  'type_info',
  'winograd',
]

foreach name : peer_tests
  script = files(f'test_@name@.py')
  test('peers/' + name, peer_pytest, args: script, suite: ['peers', name], env: test_env, timeout: 600)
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
