if not get_option('gtk_doc')
  subdir_done()
endif

# One page for each family of operators.
operator_pages = []
foreach family : operator_families
  operator_pages += f'    <xi:include href="xml/g-tensor-@family@.xml"/>'
endforeach

reference = configure_file(
  input: 'gtensor-docs.xml.in',
  output: 'gtensor-docs.xml',
  configuration: {'OPERATOR_PAGES': '\n'.join(operator_pages)},
)

gnome.gtkdoc(
  'gtensor',
  main_xml: meson.current_build_dir() / 'gtensor-docs.xml',
  src_dir: [
    meson.project_source_root() / 'gtensor' / 'gobject',
    meson.project_build_root() / 'gtensor' / 'gobject',
  ],
  dependencies: gtensor_dep,
  gobject_typesfile: meson.current_build_dir() / 'gtensor.types',
  ignore_headers: private_headers + ['g-tensor-enum-types.h', 'g-tensor-operators.h'],
  scan_args: ['--rebuild-sections', '--rebuild-types', '--ignore-decorators=G_TENSOR_AVAILABLE_IN_ALL'],
  install: true,
)
