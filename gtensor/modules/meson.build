# Every module is built in this folder, where base/modules.c looks before installation.
modules = {}
if soup_dep.found()
  modules += {
    'hub': {
      'sources': files('hub/blob.c', 'hub/cache.c', 'hub/http.c', 'hub/module.c'),
      'dependencies': [json_dep, soup_dep],
    },
  }
endif
if lapack_dep.found()
  modules += {'lapack': {'sources': files('lapack/module.c'), 'dependencies': [lapack_dep]}}
endif
if has_gstreamer
  modules += {
    'media': {
      'sources': files('media/channels.c', 'media/decode.c', 'media/encode.c', 'media/length.c', 'media/pipeline.c'),
      'dependencies': gstreamer_deps,
    },
  }
endif

module_targets = []
foreach name, module : modules
  module_targets += shared_module(
    'gtensor-' + name,
    module['sources'],
    c_args: '-DG_LOG_DOMAIN="GTensor"',
    dependencies: [gio_dep, gmodule_dep, module['dependencies']],
    # The library hides its symbols, so a call of one must fail here and not in an app.
    link_args: get_option('b_sanitize') == 'none' ? '-Wl,--no-undefined' : [],
    include_directories: root_include,
    implicit_include_directories: false,
    gnu_symbol_visibility: 'hidden',
    install: true,
    install_dir: get_option('libdir') / modules_folder,
  )
endforeach

if has_gstreamer
  subdir('gstreamer')
endif
