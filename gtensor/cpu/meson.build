library_sources += files(
  'attention-panels.c',
  'attention.c',
  'batch-norm.c',
  'block.c',
  'convolution.c',
  'copy.c',
  'direct.c',
  'entries.c',
  'fft.c',
  'filter.c',
  'filters.c',
  'gemm.c',
  'images.c',
  'indexed.c',
  'isa.c',
  'iterator.c',
  'key-sort.c',
  'lanes.c',
  'layer.c',
  'map.c',
  'matmul.c',
  'normalize-backward.c',
  'normalize-pixels.c',
  'normalize.c',
  'patch.c',
  'ramp.c',
  'random.c',
  'recurrent.c',
  'reduce.c',
  'resample-backward.c',
  'resample-pass.c',
  'resample-plan.c',
  'resample.c',
  'sample.c',
  'scan.c',
  'search.c',
  'select.c',
  'softmax.c',
  'sort.c',
  'sparse-product.c',
  'sparse.c',
  'tile.c',
  'update.c',
  'winograd.c',
)

kernel_sources = files(
  'kernels/activation.c',
  'kernels/attention.c',
  'kernels/backward.c',
  'kernels/batch-norm.c',
  'kernels/bitwise.c',
  'kernels/cast.c',
  'kernels/comparison.c',
  'kernels/depthwise.c',
  'kernels/elementwise.c',
  'kernels/exponential.c',
  'kernels/gather.c',
  'kernels/gemm.c',
  'kernels/keys32.c',
  'kernels/keys64.c',
  'kernels/locate.c',
  'kernels/move.c',
  'kernels/normalize.c',
  'kernels/panel.c',
  'kernels/patch.c',
  'kernels/quantize-rows.c',
  'kernels/quantize.c',
  'kernels/quick-gelu.c',
  'kernels/ramp.c',
  'kernels/random.c',
  'kernels/reduction.c',
  'kernels/resample.c',
  'kernels/rounding.c',
  'kernels/sample.c',
  'kernels/scan.c',
  'kernels/scatter.c',
  'kernels/scores.c',
  'kernels/softmax.c',
  'kernels/sparse.c',
  'kernels/statistics.c',
  'kernels/trigonometry.c',
  'kernels/update.c',
  'kernels/winograd.c',
)

instruction_sets = {'baseline': []}
if has_x86_kernels
  avx2_flags = ['-mavx2', '-mfma']
  avx512_flags = ['-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl', '-mprefer-vector-width=512']
  instruction_sets += {'avx2': avx2_flags, 'avx512': avx2_flags + avx512_flags}
endif

# None of these changes a value: they let loops that select or call sqrt() be vectorised.
kernel_flags = ['-fwrapv', '-fno-math-errno', '-fno-trapping-math', '-fopenmp-simd']
# GCC hardly vectorises at -O2, which the CFLAGS of distributions and Flatpak put after Meson's level.
if get_option('optimization') == '2' or '-O2' in get_option('c_args')
  kernel_flags += '-O3'
endif

kernel_libraries = []
foreach name, flags : instruction_sets
  options = []
  # Instrumented kernels take minutes to compile, and all sets have one source. So only AVX2's are
  # checked, and for memory errors alone; GTENSOR_ISA=avx2 makes sure that those run.
  sanitizers = get_option('b_sanitize')
  if has_x86_kernels and sanitizers != 'none' and (name != 'avx2' or sanitizers == 'thread')
    options = ['b_sanitize=none', 'optimization=3', 'debug=false']
  endif
  kernel_libraries += static_library(
    'kernels-' + name,
    kernel_sources,
    c_args: kernel_flags + flags + ['-DGT_ISA_SUFFIX=' + name],
    dependencies: [gobject_dep, math_dep],
    include_directories: root_include,
    implicit_include_directories: false,
    gnu_symbol_visibility: 'hidden',
    override_options: options,
  )
endforeach
