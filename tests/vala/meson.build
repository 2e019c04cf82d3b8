if not has_vala
  subdir_done()
endif

foreach name : ['tensor']
  program = executable('vala-' + name, f'test-@name@.vala', 'support.vala', dependencies: vala_dep)
  test('vala/' + name, program, suite: 'vala', env: test_env, protocol: 'tap')
endforeach
