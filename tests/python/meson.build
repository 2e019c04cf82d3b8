# The python3 first on PATH may not be the distribution's, and then has no gi.
gi_python = find_program('/usr/bin/python3', 'python3')

foreach folder : ['python', 'project', 'api']
  test(
    folder,
    gi_python,
    args: ['-m', 'pytest', meson.current_source_dir() / '..' / folder],
    suite: folder,
    env: test_env,
    timeout: 600,
  )
endforeach

run_target(
  'extend-api',
  command: [gi_python, files('../api/listing.py')],
  depends: gtensor_command,
  env: test_env,
)
