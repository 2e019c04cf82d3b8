project(
  'gtensor',
  'c',
  version: '1.1.0',
  license: 'MIT',
  meson_version: '>= 1.0.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=release'],
)

api_version = '1.0'
package_name = 'gtensor-' + api_version
version = meson.project_version().split('.')
glib_version = '>= 2.74'

if host_machine.endian() != 'little'
  error('GTensor needs a little-endian machine, as oneDNN and the file formats do')
endif

on_unless_subproject = meson.is_subproject() ? ['true'] : ['true', 'auto']
on_if_subproject = meson.is_subproject() ? ['true', 'auto'] : ['true']
has_tests = get_option('tests') in on_unless_subproject
# The tests run the examples.
has_examples = has_tests or get_option('examples') in on_unless_subproject

# A subproject gets its parent's build type, and an app is mostly built for debugging.
is_debug = get_option('buildtype').startswith('debug')
if get_option('optimization') not in ['plain', '3'] and get_option('always_optimize') in on_if_subproject
  add_project_arguments('-O3', language: 'c')
  is_debug = false
elif get_option('optimization') in ['0', 'g']
  warning('GTensor is not optimised, and will be many times slower. The option always_optimize changes that.')
endif

cc = meson.get_compiler('c')
fs = import('fs')
gnome = import('gnome')
python = find_program('python3', version: '>= 3.11', native: true)
# Given PATH and START. Installed files find each other by relative paths, so a prefix can be moved.
print_relative_path = [python, '-c', 'import os, sys; print(os.path.relpath(*sys.argv[1:]), end="")']
libdir = get_option('prefix') / get_option('libdir')

gobject_dep = dependency('gobject-2.0', version: glib_version)
gio_dep = dependency('gio-2.0', version: glib_version)
gmodule_dep = dependency('gmodule-no-export-2.0', version: glib_version)
json_dep = dependency('json-glib-1.0', version: '>= 1.6')
zip_dep = dependency('libarchive', version: '>= 3.6')
protobuf_dep = dependency('libprotobuf-c', version: '>= 1.4')
pixbuf_dep = dependency('gdk-pixbuf-2.0', required: get_option('pixbuf'))
png_dep = dependency('libpng', version: '>= 1.6', required: get_option('pixbuf'))
tiff_dep = dependency('libtiff-4', version: '>= 4.5', required: get_option('pixbuf'))
has_images = pixbuf_dep.found() and png_dep.found() and tiff_dep.found()
image_deps = has_images ? [pixbuf_dep, png_dep, tiff_dep.partial_dependency(compile_args: true), dependency('dl')] : []
soup_dep = dependency('libsoup-3.0', version: '>= 3.2', required: get_option('hub'))
lapack_dep = dependency('lapack', required: get_option('lapack'))
gstreamer_deps = []
has_gstreamer = true
foreach part : ['app', 'audio', 'pbutils']
  gstreamer_deps += dependency(f'gstreamer-@part@-1.0', version: '>= 1.22', required: get_option('media'))
  has_gstreamer = has_gstreamer and gstreamer_deps[-1].found()
endforeach
math_dep = cc.find_library('m', required: false)
# oneDNN has no pkg-config file, and its CMake file wants OpenCL's headers.
dnnl_dep = cc.find_library('dnnl', has_headers: 'oneapi/dnnl/dnnl.h', required: get_option('dnnl'))
openmp_dep = dependency('openmp', required: dnnl_dep.found())

# The build of tests/fuzz/run. Instrumented kernels are slow to compile, so it has only one set.
is_fuzzing = '-fsanitize=fuzzer-no-link' in get_option('c_args')
has_x86_kernels = host_machine.cpu_family() == 'x86_64' and not is_fuzzing
has_arm_kernels = host_machine.cpu_family() == 'aarch64' and not is_fuzzing

config = configuration_data()
config.set_quoted('GETTEXT_PACKAGE', package_name)
config.set('GT_DEBUG', is_debug or get_option('b_sanitize') != 'none')
config.set('GT_HAVE_DNNL', dnnl_dep.found())
config.set('GT_HAVE_LAPACK', lapack_dep.found())
config.set('GT_HAVE_PIXBUF', has_images)
config.set('GT_HAVE_X86_KERNELS', has_x86_kernels)
config.set('GT_HAVE_ARM_KERNELS', has_arm_kernels)
configure_file(output: 'config.h', configuration: config)

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74',
  '-Wno-unused-parameter',
  '-Wno-missing-field-initializers',
  language: 'c',
)
root_include = include_directories('.')

subdir('gtensor')
subdir('gtensor/cli')
subdir('introspection')
subdir('po')
subdir('doc')
if has_examples
  subdir('examples')
endif
if has_tests
  subdir('tests')
endif

summary(
  {
    'oneDNN': dnnl_dep.found(),
    'Images': has_images,
    'Downloading': soup_dep.found(),
    'LAPACK': lapack_dep.found(),
    'Sound files and live captions': has_gstreamer,
    'Typelib and GJS': has_gir,
    'Vala': has_vapi,
    'Python': has_python ? python_dir : false,
  },
  bool_yn: true,
)
