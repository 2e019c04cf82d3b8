resnet_c = files('c/resnet.c')
classify_c = executable('classify-c', 'c/classify.c', dependencies: gtensor_dep)
executable('chat-c', 'c/chat.c', dependencies: gtensor_dep)
executable('transcribe-c', 'c/transcribe.c', dependencies: gtensor_dep)

if has_vala
  resnet_vala = files('vala/resnet.vala')
  classify_vala = executable('classify-vala', 'vala/classify.vala', dependencies: vala_dep)
  executable('chat-vala', 'vala/chat.vala', dependencies: vala_dep)
  executable('transcribe-vala', 'vala/transcribe.vala', dependencies: vala_dep)
  executable('fit-head', 'vala/fit-head.vala', dependencies: vala_dep)
endif
