<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/walk">
    <!-- y = Relu (x), for float32 of any shape -->
    <file>relu.onnx</file>
    <file alias="bag.png">../../examples/data/samples/bag.png</file>
  </gresource>
</gresources>
