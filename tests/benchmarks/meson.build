executable('operators', 'operators.c', 'timing.c', dependencies: gtensor_dep)
executable('core', 'core.c', 'timing.c', dependencies: internal_dep)
executable('responsiveness', 'responsiveness.c', dependencies: gtensor_dep)
if openmp_dep.found()
  executable('peak', 'peak.c', dependencies: [gio_dep, openmp_dep])
endif
