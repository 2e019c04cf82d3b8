fuzz_targets = [
  'folder',
  'gguf',
  'npy',
  'npz',
  'onnx-load',
  'onnx-run',
  'safetensors',
  'schema',
  'template',
  'tokenizer',
]

fuzz_library = static_library(
  'fuzz-support',
  ['fuzz.c', 'archives.c', 'models.c'],
  dependencies: internal_dep,
)
replay_library = static_library('fuzz-replay', 'replay.c', dependencies: internal_dep)
mutators = {
  'onnx-run': static_library('onnx-mutator', 'onnx-mutator.c', dependencies: internal_dep),
}

onnx_seeds = executable(
  'onnx-seeds',
  'onnx-seeds.c',
  dependencies: internal_dep,
  link_with: [fuzz_library, support_library],
)
test('fuzz/onnx-seeds', onnx_seeds, suite: ['c', 'fuzz'], env: test_env, protocol: 'tap')

foreach name : fuzz_targets
  program = executable(
    'fuzz-' + name,
    f'fuzz-@name@.c',
    dependencies: internal_dep,
    link_whole: is_fuzzing ? [fuzz_library, mutators.get(name, [])] : [fuzz_library, replay_library],
    link_args: is_fuzzing ? ['-fsanitize=fuzzer'] : [],
  )
  if not is_fuzzing
    corpus = meson.current_source_dir() / 'corpus' / name
    test('fuzz/' + name, program, args: corpus, suite: ['c', 'fuzz'], env: test_env, protocol: 'tap')
  endif
endforeach
