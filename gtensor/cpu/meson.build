library_sources += files(
  'attention/attention-panels.c',
  'attention/attention.c',
  'attention/head.c',
  'convolution/block.c',
  'convolution/convolution.c',
  'convolution/direct.c',
  'convolution/images.c',
  'convolution/layer.c',
  'convolution/patch.c',
  'convolution/winograd.c',
  'copy.c',
  'elementwise/ramp.c',
  'elementwise/update.c',
  'indexing/indexed.c',
  'isa.c',
  'iterator.c',
  'lanes.c',
  'map.c',
  'normalization/batch-norm.c',
  'normalization/normalize-backward.c',
  'normalization/normalize-pixels.c',
  'normalization/normalize.c',
  'normalization/softmax.c',
  'product/gemm.c',
  'product/matmul.c',
  'product/packed-weights.c',
  'random/random.c',
  'recurrent/recurrent.c',
  'reduce/reduce.c',
  'reduce/scan.c',
  'resample/interpolation-kernel.c',
  'resample/resample-backward.c',
  'resample/resample-pass.c',
  'resample/resample-plan.c',
  'resample/resample.c',
  'resample/sample.c',
  'signal/fft.c',
  'sort/search.c',
  'sort/sort.c',
  'sort/top-k.c',
  'sparse/entries.c',
  'sparse/key-sort.c',
  'sparse/sparse-product.c',
  'sparse/sparse.c',
  'tile.c',
)

kernel_sources = files(
  'attention/kernels/attention.c',
  'attention/kernels/scores.c',
  'convolution/kernels/depthwise.c',
  'convolution/kernels/patch.c',
  'convolution/kernels/winograd.c',
  'elementwise/kernels/activation.c',
  'elementwise/kernels/bitwise.c',
  'elementwise/kernels/comparison.c',
  'elementwise/kernels/elementwise.c',
  'elementwise/kernels/exponential.c',
  'elementwise/kernels/quantize.c',
  'elementwise/kernels/quick-gelu.c',
  'elementwise/kernels/ramp.c',
  'elementwise/kernels/rounding.c',
  'elementwise/kernels/trigonometry.c',
  'elementwise/kernels/update.c',
  'indexing/kernels/gather.c',
  'indexing/kernels/scatter.c',
  'kernels/cast.c',
  'kernels/move.c',
  'normalization/kernels/backward.c',
  'normalization/kernels/batch-norm.c',
  'normalization/kernels/normalize.c',
  'normalization/kernels/softmax.c',
  'product/kernels/gemm.c',
  'product/kernels/panel.c',
  'product/kernels/quantize-rows.c',
  'random/kernels/random.c',
  'reduce/kernels/locate.c',
  'reduce/kernels/reduction.c',
  'reduce/kernels/scan.c',
  'reduce/kernels/statistics.c',
  'resample/kernels/resample.c',
  'resample/kernels/sample.c',
  'sort/kernels/keys32.c',
  'sort/kernels/keys64.c',
  'sparse/kernels/sparse.c',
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
