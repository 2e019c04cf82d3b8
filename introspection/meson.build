has_gir = find_program('g-ir-scanner', required: get_option('introspection')).found()
has_vapi = has_gir and find_program('vapigen', required: get_option('vapi')).found()
has_vala = has_vapi and add_languages('vala', required: false, native: false)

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
    extra_args: ['--quiet', f'--identifier-filter-cmd=sed -E -f "@identifier_script@"'],
    fatal_warnings: true,
    install: true,
  )

  subdir('python')
  subdir('gjs')
endif

subdir('vala')
