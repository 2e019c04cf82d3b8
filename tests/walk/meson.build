girepository_dep = dependency('gobject-introspection-1.0', version: '>= 1.72', required: has_gir)

models_folder = meson.project_source_root() / 'tests' / 'tasks' / 'models'

if girepository_dep.found()
  walk = executable(
    'walk',
    'actors.c',
    'call.c',
    'limits.c',
    'main.c',
    'plain.c',
    'properties.c',
    'samples.c',
    'steps.c',
    'tasks.c',
    'tensors.c',
    'types.c',
    'values.c',
    gnome.compile_resources('walk-resources', 'walk.gresource.xml'),
    c_args: f'-DMODELS_FOLDER="@models_folder@"',
    dependencies: [gtensor_dep, gio_dep, girepository_dep, dependency('libffi')],
    # The library and the sanitizers call functions that limits.c defines.
    export_dynamic: true,
  )
  # A build without a typelib can still run the program on that of another.
  if has_gir
    test('walk', walk, suite: 'walk', depends: gir, env: test_env, timeout: 600)
  endif
endif

# A sanitized library cannot be loaded into a language's runtime.
if has_gir and get_option('b_sanitize') == 'none'
  scripts = {}
  walk_gjs = find_program('gjs', required: false)
  if walk_gjs.found()
    scripts += {'gjs': [walk_gjs.full_path(), '-m', files('walk.js')]}
  endif
  if has_python
    scripts += {'python': [find_program('/usr/bin/python3', 'python3').full_path(), files('walk.py')]}
  endif
  foreach language, command : scripts
    test(
      'walk/' + language,
      find_program('run-script'),
      args: [command, files('relu.onnx'), models_folder],
      suite: 'walk',
      env: test_env,
      timeout: 600,
    )
  endforeach
endif
