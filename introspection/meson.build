has_gir = find_program('g-ir-scanner', required: get_option('introspection')).found()
vapi_option = get_option('vapi').require(has_gir, error_message: 'it needs introspection')
python_option = get_option('python').require(has_gir, error_message: 'it needs introspection')
has_vapi = find_program('vapigen', required: vapi_option).found()
has_vala = has_vapi and has_examples and add_languages('vala', required: false, native: false)

if has_gir
  identifier_script = meson.current_source_dir() / 'identifiers.sed'
  gir = gnome.generate_gir(
    gtensor_library,
    sources: scanned_sources,
    namespace: 'GTensor',
    nsversion: api_version,
    identifier_prefix: 'G',
    symbol_prefix: ['g', 'gtensor'],
    header: 'gtensor/gtensor.h',
    export_packages: package_name,
    includes: ['GObject-2.0', 'Gio-2.0'],
    include_directories: root_include,
    extra_args: ['--quiet', '-DGTENSOR_COMPILATION', f'--identifier-filter-cmd=sed -E -f "@identifier_script@"'],
    fatal_warnings: true,
    install: true,
  )

  generate_layers = [python, '-B', files('generator/generate_layers.py')]
  layer_generator_modules = files(
    'generator/api.py',
    'generator/gjs_code.py',
    'generator/gjs_script.py',
    'generator/typescript_code.py',
    'generator/vala_code.py',
  )

  subdir('gjs')

  # This typelib says where the GJS module is in the build tree, and must lie beside GTensor's.
  gjs_locator = custom_target(
    'gjs-locator',
    input: configure_file(
      input: locator_template,
      output: '@BASENAME@',
      configuration: built_location,
    ),
    output: 'GTensorJs-1.0.typelib',
    command: compile_locator,
    depends: [gir[1], gjs_module],
    build_by_default: true,
  )
endif

subdir('python')
subdir('vala')
