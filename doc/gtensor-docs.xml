<?xml version="1.0"?>
<!DOCTYPE book PUBLIC "-//OASIS//DTD DocBook XML V4.3//EN"
  "http://www.oasis-open.org/docbook/xml/4.3/docbookx.dtd"
[
  <!ENTITY % local.common.attrib "xmlns:xi CDATA #FIXED 'http://www.w3.org/2003/XInclude'">
]>
<book id="index" xmlns:xi="http://www.w3.org/2003/XInclude">
  <bookinfo>
    <title>GTensor Reference Manual</title>
  </bookinfo>

  <xi:include href="xml/overview.xml"/>

  <chapter id="tensors">
    <title>Tensors and their elements</title>
    <xi:include href="xml/g-tensor.xml"/>
    <xi:include href="xml/g-tensor-dtype.xml"/>
    <xi:include href="xml/g-tensor-type-info.xml"/>
    <xi:include href="xml/g-tensor-data.xml"/>
    <xi:include href="xml/g-tensor-scalar.xml"/>
    <xi:include href="xml/g-tensor-print.xml"/>
    <xi:include href="xml/g-tensor-conversion.xml"/>
  </chapter>

  <chapter id="making">
    <title>Making tensors</title>
    <xi:include href="xml/g-tensor-creation.xml"/>
    <xi:include href="xml/g-tensor-factory.xml"/>
    <xi:include href="xml/g-tensor-random.xml"/>
    <xi:include href="xml/g-tensor-generator.xml"/>
  </chapter>

  <chapter id="files">
    <title>Reading and saving files</title>
    <xi:include href="xml/g-tensor-archive.xml"/>
    <xi:include href="xml/g-tensor-image.xml"/>
    <xi:include href="xml/g-tensor-audio-reader.xml"/>
    <xi:include href="xml/g-tensor-audio.xml"/>
  </chapter>

  <chapter id="tasks">
    <title>From a model’s name to an answer</title>
    <xi:include href="xml/g-tensor-hub.xml"/>
    <xi:include href="xml/g-tensor-text-task.xml"/>
    <xi:include href="xml/g-tensor-text-embedder.xml"/>
    <xi:include href="xml/g-tensor-text-classifier.xml"/>
    <xi:include href="xml/g-tensor-generation-task.xml"/>
    <xi:include href="xml/g-tensor-text-generator.xml"/>
    <xi:include href="xml/g-tensor-chat.xml"/>
    <xi:include href="xml/g-tensor-message.xml"/>
    <xi:include href="xml/g-tensor-transcriber.xml"/>
    <xi:include href="xml/g-tensor-transcript.xml"/>
    <xi:include href="xml/g-tensor-segment.xml"/>
    <xi:include href="xml/g-tensor-synthesizer.xml"/>
    <xi:include href="xml/g-tensor-image-task.xml"/>
    <xi:include href="xml/g-tensor-image-classifier.xml"/>
    <xi:include href="xml/g-tensor-object-detector.xml"/>
    <xi:include href="xml/g-tensor-image-filter.xml"/>
    <xi:include href="xml/g-tensor-prediction.xml"/>
    <xi:include href="xml/g-tensor-detection.xml"/>
    <xi:include href="xml/g-tensor-quantize-model.xml"/>
    <xi:include href="xml/g-tensor-tokenizer.xml"/>
    <xi:include href="xml/g-tensor-encoding.xml"/>
    <xi:include href="xml/g-tensor-decode-stream.xml"/>
  </chapter>

  <chapter id="models">
    <title>Running models</title>
    <xi:include href="xml/g-tensor-model.xml"/>
    <xi:include href="xml/g-tensor-model-run.xml"/>
    <xi:include href="xml/g-tensor-port.xml"/>
    <xi:include href="xml/g-tensor-node-timing.xml"/>
  </chapter>

  <chapter id="shapes">
    <title>Shaping, indexing and writing</title>
    <xi:include href="xml/g-tensor-view.xml"/>
    <xi:include href="xml/g-tensor-manipulation.xml"/>
    <xi:include href="xml/g-tensor-indexing.xml"/>
    <xi:include href="xml/g-tensor-writing.xml"/>
    <xi:include href="xml/g-tensor-mutation.xml"/>
  </chapter>

  <chapter id="elementwise">
    <title>Computing element by element</title>
    <xi:include href="xml/g-tensor-elementwise.xml"/>
    <xi:include href="xml/g-tensor-exponential.xml"/>
    <xi:include href="xml/g-tensor-trigonometry.xml"/>
    <xi:include href="xml/g-tensor-rounding.xml"/>
    <xi:include href="xml/g-tensor-comparison.xml"/>
    <xi:include href="xml/g-tensor-bitwise.xml"/>
    <xi:include href="xml/g-tensor-legacy.xml"/>
  </chapter>

  <chapter id="dimensions">
    <title>Computing along dimensions</title>
    <xi:include href="xml/g-tensor-reduction.xml"/>
    <xi:include href="xml/g-tensor-cumulative.xml"/>
    <xi:include href="xml/g-tensor-product.xml"/>
    <xi:include href="xml/g-tensor-sorting.xml"/>
    <xi:include href="xml/g-tensor-searching.xml"/>
    <xi:include href="xml/g-tensor-linalg.xml"/>
    <xi:include href="xml/g-tensor-signal.xml"/>
  </chapter>

  <chapter id="networks">
    <title>Computing a network’s layers</title>
    <xi:include href="xml/g-tensor-layer.xml"/>
    <xi:include href="xml/g-tensor-pooling.xml"/>
    <xi:include href="xml/g-tensor-normalization.xml"/>
    <xi:include href="xml/g-tensor-activation.xml"/>
    <xi:include href="xml/g-tensor-attention.xml"/>
    <xi:include href="xml/g-tensor-interpolation.xml"/>
    <xi:include href="xml/g-tensor-quantized.xml"/>
    <xi:include href="xml/g-quantized-tensor.xml"/>
    <xi:include href="xml/g-dnnl-tensor.xml"/>
  </chapter>

  <chapter id="modules">
    <title>Building a network of modules</title>
    <xi:include href="xml/g-tensor-module.xml"/>
    <xi:include href="xml/g-tensor-sequential.xml"/>
    <xi:include href="xml/g-tensor-linear.xml"/>
    <xi:include href="xml/g-tensor-conv.xml"/>
    <xi:include href="xml/g-tensor-batch-norm.xml"/>
    <xi:include href="xml/g-tensor-layer-norm.xml"/>
    <xi:include href="xml/g-tensor-group-norm.xml"/>
    <xi:include href="xml/g-tensor-embedding.xml"/>
    <xi:include href="xml/g-tensor-dropout.xml"/>
    <xi:include href="xml/g-tensor-apply.xml"/>
  </chapter>

  <chapter id="training">
    <title>Training</title>
    <xi:include href="xml/g-tensor-gradient.xml"/>
    <xi:include href="xml/g-tensor-custom-function.xml"/>
    <xi:include href="xml/g-tensor-training.xml"/>
    <xi:include href="xml/g-tensor-optimizer.xml"/>
    <xi:include href="xml/g-tensor-module-state.xml"/>
    <xi:include href="xml/g-tensor-optimizer-state.xml"/>
  </chapter>

  <chapter id="kinds">
    <title>Sparse and opaque tensors</title>
    <xi:include href="xml/g-sparse-coo-tensor.xml"/>
    <xi:include href="xml/g-sparse-csr-tensor.xml"/>
    <xi:include href="xml/g-tensor-sparse.xml"/>
    <xi:include href="xml/g-opaque-tensor.xml"/>
    <xi:include href="xml/g-tensor-opaque-buffer.xml"/>
  </chapter>

  <chapter id="memory">
    <title>Sharing memory</title>
    <xi:include href="xml/g-storage.xml"/>
    <xi:include href="xml/g-tensor-alias.xml"/>
    <xi:include href="xml/g-tensor-dlpack.xml"/>
  </chapter>

  <chapter id="values">
    <title>Holding values of any type</title>
    <xi:include href="xml/g-ivalue.xml"/>
    <xi:include href="xml/g-ivalue-data.xml"/>
    <xi:include href="xml/g-ivalue-objects.xml"/>
    <xi:include href="xml/g-ivalue-containers.xml"/>
    <xi:include href="xml/g-ivalue-gvalue.xml"/>
    <xi:include href="xml/g-ivalue-variant.xml"/>
    <xi:include href="xml/g-weak-ivalue.xml"/>
    <xi:include href="xml/g-tensor-future.xml"/>
    <xi:include href="xml/g-tensor-rref.xml"/>
    <xi:include href="xml/g-tensor-quantizer.xml"/>
    <xi:include href="xml/g-tensor-registry.xml"/>
  </chapter>

  <chapter id="library">
    <title>Errors, settings and common types</title>
    <xi:include href="xml/g-tensor-error.xml"/>
    <xi:include href="xml/g-tensor-progress.xml"/>
    <xi:include href="xml/g-tensor-runtime.xml"/>
    <xi:include href="xml/g-tensor-choices.xml"/>
    <xi:include href="xml/g-tensor-version.xml"/>
  </chapter>

  <chapter id="object-tree">
    <title>Object hierarchy</title>
    <xi:include href="xml/tree_index.sgml"/>
  </chapter>

  <index id="api-index-full">
    <title>Index</title>
    <xi:include href="xml/api-index-full.xml"/>
  </index>
  <index id="api-index-1-1">
    <title>Index of new symbols in 1.1</title>
    <xi:include href="xml/api-index-1.1.xml"/>
  </index>
  <xi:include href="xml/annotation-glossary.xml"/>
</book>
