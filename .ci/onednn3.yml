channels: [conda-forge]
dependencies:
  - onednn=3.*=omp*
