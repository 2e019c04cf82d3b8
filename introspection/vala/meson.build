if has_vapi
  vapi_dir = get_option('datadir') / 'vala' / 'vapi'

  vala_metadata = custom_target(
    'vala-metadata',
    input: [gir[0], operator_registry[2], 'fixes.metadata'],
    output: 'GTensor-1.0.metadata',
    command: [generate_layers, 'metadata', '@OUTDIR@', '@INPUT@'],
    depend_files: layer_generator_modules,
  )

  # gnome.generate_vapi() cannot wait for generated metadata.
  plain_vapi = custom_target(
    'vala-plain-vapi',
    input: gir[0],
    output: 'plain.vapi',
    command: [
      find_program('vapigen'),
      ['--quiet', '--library=plain', '--pkg=gio-2.0'],
      ['--directory=@OUTDIR@', '--metadatadir=@OUTDIR@', '@INPUT@'],
    ],
    depends: vala_metadata,
  )

  vapi = custom_target(
    'vala-vapi',
    input: [plain_vapi, 'idiom.vala', 'typed-data.vala.in'],
    output: package_name + '.vapi',
    command: [generate_layers, 'vapi', '@OUTDIR@', '@INPUT@'],
    depend_files: layer_generator_modules,
    install: true,
    install_dir: vapi_dir,
  )
  # Copied, since valac needs it beside the VAPI in the build tree too.
  import('fs').copyfile(package_name + '.deps', install: true, install_dir: vapi_dir)

  # Parent projects ask for this by name.
  vala_dep = declare_dependency(sources: vapi, dependencies: exported_dep)
endif
