python_stubs = custom_target(
  'python-stubs',
  input: ['idioms.pyi', gir[0], operator_registry[2]],
  output: 'GTensor.pyi',
  command: [python, '-B', files('../../generator/write_stubs.py'), '@INPUT@', '@OUTPUT@'],
  depend_files: '../../generator/operator_table.py',
  install: true,
  install_dir: python_dir / 'gi-stubs' / 'repository',
)
