library_sources = []
generated_headers = []

# A folder includes only those before it.
subdir('base')
subdir('core')
subdir('cpu')
subdir('dnnl')
subdir('autograd')
subdir('ops')
subdir('io')
subdir('model')
subdir('text')
subdir('networks')
subdir('tasks')
subdir('gobject')

# Apart from config.h, so that other folders do not mean compiling everything again.
localedir = get_option('prefix') / get_option('localedir')
folders = configuration_data()
folders.set_quoted('GT_LIBDIR_TO_LOCALEDIR', run_command(print_relative_path, localedir, libdir, check: true).stdout())
# The library's interface to its modules is private, so each version has its own.
modules_folder = 'gtensor-modules-' + meson.project_version()
folders.set_quoted('GT_LIBDIR_TO_MODULES', modules_folder)
configure_file(output: 'folders.h', configuration: folders)

private_deps = [gio_dep, gmodule_dep, json_dep, zip_dep, protobuf_dep, image_deps, math_dep]
if dnnl_dep.found()
  private_deps += [dnnl_dep, openmp_dep]
endif

# The tests link this, to reach what the shared library hides.
internal_library = static_library(
  'gtensor-internal',
  library_sources,
  generated_headers,
  c_args: ['-DG_LOG_DOMAIN="GTensor"', '-DGTENSOR_COMPILATION', cc.get_supported_arguments('-fno-plt')],
  dependencies: private_deps,
  link_whole: kernel_libraries,
  include_directories: root_include,
  implicit_include_directories: false,
  gnu_symbol_visibility: 'hidden',
)

internal_dep = declare_dependency(
  compile_args: '-DGTENSOR_COMPILATION',
  sources: generated_headers,
  dependencies: private_deps,
  link_with: internal_library,
  include_directories: root_include,
)

# Types, fork handlers and pool threads outlive any dlclose().
library_link_args = ['-Wl,-z,nodelete', '-Wl,-Bsymbolic-functions']
# The tables of kernels are thousands of pointers, whose relocations this shrinks by 180 kB. An
# older C library cannot load the result, which the linker does not check.
if cc.compiles(
  '#include <features.h>\n_Static_assert (__GLIBC_PREREQ (2, 36), "");',
  name: 'glibc 2.36 or newer',
)
  library_link_args += '-Wl,-z,pack-relative-relocs'
endif

gtensor_library = shared_library(
  package_name,
  dependencies: private_deps,
  link_whole: internal_library,
  link_args: cc.get_supported_link_arguments(library_link_args),
  version: '0.@0@.@1@'.format(version[1], version[2]),
  install: true,
)

gtensor_dep = declare_dependency(
  sources: generated_headers,
  dependencies: gio_dep,
  link_with: gtensor_library,
  include_directories: root_include,
)
# System folders are searched last, so our config.h never hides that of a parent project.
exported_dep = gtensor_dep.as_system()
meson.override_dependency(package_name, exported_dep)

subdir('modules')

install_headers('gtensor.h', subdir: package_name / 'gtensor')

import('pkgconfig').generate(
  name: 'GTensor',
  description: 'Tensors for every GObject language',
  filebase: package_name,
  subdirs: package_name,
  requires: 'gio-2.0 ' + glib_version,
  libraries: ['-L${libdir}', '-l' + package_name],
)
