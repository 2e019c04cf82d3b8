gjs = find_program('gjs', required: false, disabler: true)

gjs_tests = [
  'chat',
  'files',
  'gradients',
  'idiom',
  'memory',
  'model',
  'modules',
  'speech',
  'tasks',
  'tensor',
  'tensor-kinds',
  'tokenizer',
  'values',
]

foreach name : gjs_tests
  script = files(f'test-@name@.js')
  test(
    'gjs/' + name,
    gjs,
    args: ['-m', script],
    suite: 'gjs',
    env: test_env,
    protocol: 'tap',
    depends: gjs_locator,
    timeout: 120,
  )
endforeach
