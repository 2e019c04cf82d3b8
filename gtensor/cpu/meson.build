library_sources += files(
  'attention/attention-panels.c',
  'attention/attention.c',
  'attention/cached.c',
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
  'integer/bytes.c',
  'integer/layer.c',
  'integer/pool.c',
  'integer/winograd.c',
  'isa.c',
  'iterator.c',
  'lanes.c',
  'linalg/lapack.c',
  'map.c',
  'normalization/batch-norm.c',
  'normalization/normalize-backward.c',
  'normalization/normalize-pixels.c',
  'normalization/normalize.c',
  'normalization/softmax.c',
  'product/gemm.c',
  'product/matmul.c',
  'product/nbit.c',
  'product/outliers.c',
  'product/packed-weights.c',
  'product/precision.c',
  'product/quantize-rows.c',
  'product/weight-formats.c',
  'quantized/encode.c',
  'quantized/product.c',
  'quantized/quantized.c',
  'random/random.c',
  'recurrent/recurrent.c',
  'reduce/reduce.c',
  'reduce/scan.c',
  'resample/interpolation-kernel.c',
  'resample/pool-pixels.c',
  'resample/resample-backward.c',
  'resample/resample-pass.c',
  'resample/resample-plan.c',
  'resample/resample.c',
  'resample/sample.c',
  'signal/fft-plan.c',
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
  'attention/kernels/cached.c',
  'attention/kernels/rotary.c',
  'attention/kernels/scores.c',
  'convolution/kernels/depthwise.c',
  'convolution/kernels/patch.c',
  'convolution/kernels/stages.c',
  'convolution/kernels/winograd.c',
  'elementwise/kernels/activation.c',
  'elementwise/kernels/bitwise.c',
  'elementwise/kernels/comparison.c',
  'elementwise/kernels/elementwise.c',
  'elementwise/kernels/exponential.c',
  'elementwise/kernels/quantize.c',
  'elementwise/kernels/ramp.c',
  'elementwise/kernels/rounding.c',
  'elementwise/kernels/trigonometry.c',
  'elementwise/kernels/update.c',
  'indexing/kernels/gather.c',
  'indexing/kernels/scatter.c',
  'integer/kernels/bytes.c',
  'integer/kernels/gather.c',
  'integer/kernels/pool.c',
  'integer/kernels/winograd.c',
  'kernels/cast.c',
  'kernels/move.c',
  'normalization/kernels/backward.c',
  'normalization/kernels/batch-norm.c',
  'normalization/kernels/normalize.c',
  'normalization/kernels/softmax.c',
  'product/kernels/float32.c',
  'product/kernels/gemm.c',
  'product/kernels/gemv.c',
  'product/kernels/halves.c',
  'product/kernels/int8-pairs.c',
  'product/kernels/nbit-dots.c',
  'product/kernels/nbit.c',
  'product/kernels/quantize-rows.c',
  'quantized/kernels/product.c',
  'random/kernels/random.c',
  'reduce/kernels/locate.c',
  'reduce/kernels/reduction.c',
  'reduce/kernels/scan.c',
  'reduce/kernels/statistics.c',
  'resample/kernels/pool-pixels.c',
  'resample/kernels/resample.c',
  'resample/kernels/sample.c',
  'signal/kernels/fft32.c',
  'signal/kernels/fft64.c',
  'sort/kernels/keys32.c',
  'sort/kernels/keys64.c',
  'sparse/kernels/sparse.c',
)

# A base set builds every kernel, and an extension only the sources that it lists. isa.c has the rest.
int8_quads = files('product/kernels/int8-quads.c')
int8_dots = int8_quads + files('product/kernels/nbit-dots.c', 'quantized/kernels/product.c')
bfloat16_dots = files('product/kernels/bfloat16-dots.c')
instruction_sets = {'baseline': {'flags': []}}
if has_x86_kernels
  avx2 = ['-mavx2', '-mfma', '-mf16c']
  avx512 = avx2 + ['-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl', '-mprefer-vector-width=512']
  instruction_sets += {
    'avx2': {'flags': avx2, 'sources': int8_quads},
    'avx_vnni': {'extends': 'avx2', 'flags': avx2 + '-mavxvnni', 'sources': int8_dots},
    'avx512': {'flags': avx512, 'sources': int8_quads},
    'avx512_vnni': {'extends': 'avx512', 'flags': avx512 + '-mavx512vnni', 'sources': int8_dots},
    'avx512_bf16': {
      'extends': 'avx512_vnni',
      'flags': avx512 + '-mavx512bf16',
      'sources': bfloat16_dots,
    },
    'amx': {
      'extends': 'avx512_vnni',
      'flags': avx512 + ['-mavx512bf16', '-mamx-tile', '-mamx-bf16'],
      'sources': files('product/kernels/bfloat16-tiles.c'),
    },
  }
elif has_arm_kernels
  instruction_sets += {
    'dotprod': {'extends': 'baseline', 'flags': ['-march=armv8.2-a+dotprod'], 'sources': int8_dots},
    'bf16': {'extends': 'dotprod', 'flags': ['-march=armv8.2-a+bf16'], 'sources': bfloat16_dots},
  }
endif

# None of these changes a value: they let loops that select or call sqrt() be vectorised.
kernel_flags = ['-fwrapv', '-fno-math-errno', '-fno-trapping-math', '-fopenmp-simd']
# GCC hardly vectorises at -O2, which the CFLAGS of distributions and Flatpak put after Meson's level.
if get_option('optimization') == '2' or '-O2' in get_option('c_args')
  kernel_flags += '-O3'
endif

kernel_libraries = []
foreach name, isa : instruction_sets
  options = []
  # The kernels share no memory that their drivers do not, and at -O0 they would be too slow.
  if get_option('b_sanitize') == 'thread'
    options = ['b_sanitize=none', 'optimization=3', 'debug=false']
  endif
  kernel_libraries += static_library(
    'kernels-' + name,
    'extends' in isa ? [] : kernel_sources,
    isa.get('sources', []),
    c_args: kernel_flags + isa['flags'] + ['-DGT_ISA_SUFFIX=' + name],
    dependencies: [gobject_dep, math_dep],
    include_directories: root_include,
    implicit_include_directories: false,
    gnu_symbol_visibility: 'hidden',
    override_options: options,
  )
endforeach
