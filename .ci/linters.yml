channels: [conda-forge]
dependencies:
  - biome=2.4
  - mypy
  - ruff=0.16
