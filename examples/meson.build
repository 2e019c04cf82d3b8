resnet_c = files('c/resnet.c')
classify_c = executable('classify-c', 'c/classify.c', dependencies: [gtensor_dep, math_dep])

if has_vala
  resnet_vala = files('vala/resnet.vala')
  network_vala = files('vala/image-network.vala')
  classify_vala = executable('classify-vala', 'vala/classify.vala', network_vala, dependencies: [vala_dep, math_dep])
  executable('fit-head', 'vala/fit-head.vala', network_vala, dependencies: [vala_dep, math_dep])
endif
