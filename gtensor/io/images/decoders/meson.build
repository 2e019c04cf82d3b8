library_sources += files(
  'pixbuf.c',
  'png.c',
  'pnm.c',
  'tiff.c',
)

# libtiff is opened at the first TIFF file, since linking it would make every start 9% slower.
print_soname = 'import os, re, sys; print(re.search(r"libtiff\.so(\.\d+)?", os.path.realpath(sys.argv[1]))[0], end="")'
tiff_soname = run_command(python, '-c', print_soname, tiff_dep.get_variable('libdir') / 'libtiff.so', check: true)
sonames = configuration_data()
sonames.set_quoted('GT_TIFF_SONAME', tiff_soname.stdout())
configure_file(output: 'sonames.h', configuration: sonames)
