"""A ctypes binding of Belay's public interface, for the tests and the benchmarks."""
