"""The runtime on each back end, and the GPU drivers against mocks.

tests/conformance checks what the operators compute there.
"""
