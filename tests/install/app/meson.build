# An app, for tests/install/subproject to lay over a copy of examples/.
project('app', 'c', 'vala')

gtensor_dep = dependency('gtensor-1.0')

gtensor_vala_dep = gtensor_dep
if gtensor_dep.type_name() == 'internal'
  gtensor_vala_dep = subproject('gtensor').get_variable('vala_dep')
endif

# As in GNOME Builder's templates. This flag comes after those of the dependencies.
configure_file(output: 'config.h', configuration: {'GETTEXT_PACKAGE': '"app"'})
add_project_arguments('-I' + meson.project_build_root(), language: 'c')
executable('own-config', 'own-config.c', dependencies: gtensor_dep, implicit_include_directories: false)

executable('fetch', 'fetch.c', dependencies: gtensor_dep)
executable('invert', 'invert.c', dependencies: gtensor_dep, install: true)
executable('classify-c', 'c/classify.c', dependencies: gtensor_dep)
executable('classify-vala', 'vala/classify.vala', dependencies: gtensor_vala_dep)
