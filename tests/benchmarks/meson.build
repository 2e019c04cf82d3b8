executable('operators', 'operators.c', 'timing.c', dependencies: gtensor_dep)
executable('core', 'core.c', 'timing.c', dependencies: internal_dep)
executable('responsiveness', 'responsiveness.c', dependencies: gtensor_dep)
if host_machine.cpu_family() == 'x86_64' and host_machine.system() == 'linux'
  shared_module('hide-avx512', 'hide-avx512.c', c_args: '-D_GNU_SOURCE')
endif
