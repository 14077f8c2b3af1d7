"""`atc`: turns an ONNX model into the container that src/model loads."""
