if not has_vala
  subdir_done()
endif

vala_tests = [
  'async',
  'chat',
  'gradients',
  'idiom',
  'modules',
  'speech',
  'tasks',
  'tensor',
  'tensor-kinds',
  'tokenizer',
  'values',
]

foreach name : vala_tests
  program = executable('vala-' + name, f'test-@name@.vala', 'support.vala', dependencies: vala_dep)
  test('vala/' + name, program, suite: 'vala', env: test_env, protocol: 'tap')
endforeach
