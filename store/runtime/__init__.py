"""Threads, processes, memory and compilation. It imports nothing here, so numba loads late."""
