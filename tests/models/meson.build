model_tests = files(
  'test_language_models.py',
  'test_manual.py',
  'test_models.py',
  'test_published.py',
  'test_speech.py',
  'test_tasks.py',
)

foreach name, marker : {'quick': 'quick', 'slow': 'not quick'}
  test(
    'models/' + name,
    peer_pytest,
    args: [model_tests, '-m', marker],
    suite: ['models', 'models-' + name],
    env: test_env,
    # Two tests must not export one model at once.
    is_parallel: false,
    timeout: 3600,
  )
endforeach
