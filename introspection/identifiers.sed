# The C prefix is G, so GTensorDType would become GTensor.TensorDType. This makes it GTensor.DType.
# GTensorClass belongs to GTensor, and an "Error" would clash with GLib's in Vala.
/^_?GTensor(Class|Error)$/!s/^(_?)GTensor([A-Z])/\1G\2/
