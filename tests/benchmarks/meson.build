executable('operators', 'operators.c', 'timing.c', dependencies: gtensor_dep)
executable('core', 'core.c', 'timing.c', dependencies: internal_dep)
