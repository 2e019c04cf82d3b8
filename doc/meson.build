install_man('gtensor.1')

if not get_option('gtk_doc')
  subdir_done()
endif

# Devhelp finds a book only in a folder of the book's own name.
gnome.gtkdoc(
  package_name,
  main_xml: 'gtensor-docs.xml',
  content_files: 'overview.xml',
  expand_content_files: 'overview.xml',
  src_dir: [
    meson.project_source_root() / 'gtensor' / 'gobject',
    meson.project_build_root() / 'gtensor' / 'gobject',
  ],
  dependencies: gtensor_dep,
  gobject_typesfile: meson.current_build_dir() / package_name + '.types',
  ignore_headers: private_headers + ['g-tensor-enum-types.h', 'g-tensor-operators.h'],
  namespace: 'g_tensor',
  scan_args: ['--rebuild-sections', '--rebuild-types', '--ignore-decorators=G_TENSOR_AVAILABLE_IN_[A-Z0-9_]+'],
  mkdb_args: '--default-includes=gtensor/gtensor.h',
  # Links to GLib's books are then absolute, unless those are under the same prefix.
  fixxref_args: '--html-dir=' + get_option('prefix') / get_option('datadir') / 'gtk-doc' / 'html',
  install: true,
)
