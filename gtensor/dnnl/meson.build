if dnnl_dep.found()
  library_sources += files(
    'buffer.c',
    'compat.c',
    'compiling.c',
    'convolution.c',
    'gemm.c',
    'layout.c',
    'normalization.c',
    'openmp.c',
    'pooling.c',
    'primitive.c',
    'weights.c',
  )
else
  library_sources += files('disabled.c')
endif
