add_test_setup('offline', exclude_suites: ['peers', 'models'], is_default: true)
# The models run only when --suite names them.
add_test_setup('everything', exclude_suites: 'models')

test_env = {
  'G_DEBUG': 'fatal-criticals',
  # So that Meson's MALLOC_PERTURB_ also spoils freed objects before GLib 2.76.
  'G_SLICE': 'always-malloc',
  'GI_TYPELIB_PATH': meson.project_build_root() / 'introspection',
  'GST_PLUGIN_PATH': meson.project_build_root() / 'gtensor' / 'modules' / 'gstreamer',
  # Or else the user's own would list the plugin of this build.
  'GST_REGISTRY': meson.current_build_dir() / 'gstreamer-registry.bin',
  'GTENSOR_BUILD': meson.project_build_root(),
  'GTENSOR_SOURCE': meson.project_source_root(),
  'LANGUAGE': 'C',
  'LD_LIBRARY_PATH': meson.project_build_root() / 'gtensor',
  'PYTHONDONTWRITEBYTECODE': '1',
  'PYTHONPATH': ':'.join(
    meson.project_build_root() / 'introspection' / 'python',
    meson.current_source_dir() / 'support',
    meson.project_source_root() / 'examples' / 'data',
    meson.project_source_root() / 'examples' / 'python',
  ),
}

# GTest programs, by layer. They link the internals statically.
c_tests = [
  'autograd/engine',
  'base/allocator',
  'base/dtype',
  'base/object',
  'base/threads',
  'core/races',
  'core/tensor',
  'core/value/value-laws',
  'cpu/cast',
  'cpu/convolution/layer',
  'cpu/convolution/stages',
  'cpu/elementwise/accuracy',
  'cpu/integer/bytes',
  'cpu/integer/integer-layer',
  'cpu/map',
  'cpu/product/matmul',
  'cpu/product/nbit',
  'cpu/product/precision',
  'cpu/product/weight-formats',
  'cpu/quantized/quantized',
  'cpu/reduce/reduce',
  'cpu/resample/resample',
  'cpu/signal/fft',
  'cpu/simd/vector',
  'cpu/sparse/sparse',
  'dnnl/backend',
  'dnnl/openmp',
  'dnnl/writes',
  'gobject/model/model',
  'gobject/operators',
  'gobject/tensor/mutation',
  'gobject/tensor/opaque',
  'gobject/tensor/tensor',
  'gobject/training/training',
  'gobject/value/aliasing',
  'gobject/value/future',
  'gobject/value/ivalue',
  'gobject/value/value-conversion',
  'io/archives/gguf',
  'io/archives/numpy',
  'io/archives/reading',
  'io/archives/safetensors',
  'io/archives/saving',
  'io/async',
  'io/dlpack',
  'io/images/image',
  'io/outline',
  'model/onnx/conformance',
  'model/onnx/control',
  'model/onnx/domains',
  'model/onnx/import',
  'model/onnx/layers',
  'model/onnx/limits',
  'model/onnx/manual',
  'model/onnx/memory-use',
  'model/onnx/weights',
  'model/passes/passes',
  'model/run',
  'ops/attention/attention',
  'ops/attention/cached-attention',
  'ops/convolution/layer',
  'ops/creation/factory',
  'ops/creation/random',
  'ops/dispatch/by-name',
  'ops/dispatch/gradients',
  'ops/dispatch/snapshot',
  'ops/elementwise/elementwise',
  'ops/elementwise/quantize',
  'ops/indexing/indexing',
  'ops/linalg/linalg',
  'ops/normalization/normalization',
  'ops/product/product',
  'ops/reduction/reduction',
  'ops/resampling/interpolation',
  'ops/resampling/pooling',
  'ops/shape/manipulation',
  'ops/shape/writing',
  'ops/sorting/sorting',
  'ops/value/print',
  'stress/cancels',
  'stress/fork',
  'stress/memory-limit',
  'stress/refused-jobs',
  'stress/refused-operators',
  'stress/saves',
  'stress/soak',
  'stress/threads',
  'tasks/generation',
  'tasks/gguf-model',
  'tasks/sampler',
  'tasks/tasks',
  'text/chat-template',
  'text/schema',
  'text/tokenizer',
]

support_library = static_library('test-support', 'support/support.c', dependencies: internal_dep)

# A program that has the library in it looks for the modules beside itself.
modules_link = custom_target(
  output: 'modules.link',
  command: ['ln', '-sfn', '../gtensor/modules', meson.current_build_dir() / 'modules'],
  capture: true,
  depends: module_targets,
)

tests_of_extensions = [
  'cpu/convolution/layer',
  'cpu/integer/integer-layer',
  'cpu/product/nbit',
  'cpu/product/precision',
  'cpu/product/weight-formats',
  'cpu/quantized/quantized',
]
best_base_set = has_x86_kernels ? 'avx512' : 'baseline'

foreach name : c_tests
  layer = name.split('/')[0]
  if layer == 'dnnl' and not dnnl_dep.found()
    continue
  endif
  program = executable(
    layer + '-' + fs.name(name),
    fs.parent(name) / 'test-' + fs.name(name) + '.c',
    dependencies: internal_dep,
    link_with: support_library,
    link_depends: modules_link,
  )
  suites = ['c', layer] + (name.startswith('stress/refused-') ? ['refusals'] : [])
  test(name, program, suite: suites, env: test_env, protocol: 'tap', timeout: 300)
  foreach isa, traits : instruction_sets
    # Without a cap, the run above takes the best base set.
    is_lesser = layer in ['cpu', 'ops'] and 'extends' not in traits and isa != best_base_set
    if is_lesser or name in tests_of_extensions
      env = test_env + {'GTENSOR_ISA': isa}
      test(f'@name@ @isa@', program, suite: ['c', layer], env: env, protocol: 'tap', timeout: 300)
    endif
  endforeach
endforeach

test(
  'cpu/simd/vector generic',
  executable(
    'cpu-generic-vector',
    'cpu/simd/test-vector.c',
    c_args: '-DGT_GENERIC_VECTORS',
    dependencies: internal_dep,
    link_with: support_library,
  ),
  suite: ['c', 'cpu'],
  env: test_env,
  protocol: 'tap',
)

subdir('benchmarks')
subdir('fuzz')
subdir('walk')

# A sanitized library cannot be loaded into a language's runtime.
if has_gir and get_option('b_sanitize') == 'none'
  subdir('python')
  subdir('gjs')
  subdir('vala')
  subdir('peers')
  subdir('models')
endif
