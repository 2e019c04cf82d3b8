# Each has a table.
operator_families = [
  'activation',
  'attention',
  'bitwise',
  'comparison',
  'conversion',
  'creation',
  'cumulative',
  'elementwise',
  'exponential',
  'factory',
  'indexing',
  'interpolation',
  'layer',
  'legacy',
  'manipulation',
  'normalization',
  'pooling',
  'product',
  'random',
  'reduction',
  'rounding',
  'searching',
  'sorting',
  'sparse',
  'trigonometry',
  'view',
  'writing',
]

library_sources += files(
  'activation.c',
  'attention.c',
  'by-name.c',
  'channels.c',
  'comparison.c',
  'contraction.c',
  'conversion.c',
  'creation.c',
  'cumulative.c',
  'dtype-rule.c',
  'einsum.c',
  'elementwise.c',
  'equal.c',
  'factory.c',
  'geometry.c',
  'indexing.c',
  'interpolation.c',
  'invoke.c',
  'join.c',
  'layer.c',
  'legacy.c',
  'matrices.c',
  'normalization.c',
  'output.c',
  'pad.c',
  'picks.c',
  'pooling.c',
  'print.c',
  'product.c',
  'quantize.c',
  'random.c',
  'range.c',
  'reduction.c',
  'repeat.c',
  'searching.c',
  'selection.c',
  'signature.c',
  'sorting.c',
  'sparse-arithmetic.c',
  'sparse.c',
  'subscript-text.c',
  'subscript.c',
  'value-compare.c',
  'value-print.c',
  'values.c',
  'view.c',
  'window.c',
  'writing.c',
)

operator_tables = []
foreach family : operator_families
  operator_tables += files(family + '.toml')
endforeach

generate_operators = [python, '-B', files('generator/generate.py')]
generator_modules = files(
  'generator/c_text.py',
  'generator/core_code.py',
  'generator/public_code.py',
  'generator/tables.py',
)

operator_registry = custom_target(
  'operator-registry',
  input: operator_tables,
  output: ['operators.h', 'operators.c', 'operators.json'],
  command: [generate_operators, 'core', '@OUTDIR@', '@INPUT@'],
  depend_files: generator_modules,
)
generated_headers += operator_registry[0]
library_sources += operator_registry[1]
