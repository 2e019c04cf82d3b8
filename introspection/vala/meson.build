if has_vapi
  vapi_dep = gnome.generate_vapi(
    package_name,
    sources: gir[0],
    packages: 'gio-2.0',
    metadata_dirs: meson.current_source_dir(),
    install: true,
  )
endif

if has_vala
  # For our own Vala programs. Warnings about the C that valac writes are not ours to mend.
  vala_dep = declare_dependency(dependencies: [gtensor_dep, vapi_dep], compile_args: '-w')
endif
