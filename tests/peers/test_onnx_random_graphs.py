"""Random graphs near each pattern that the passes rewrite, against unoptimised ONNX Runtime."""
