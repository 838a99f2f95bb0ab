"""Generates random, race-free CUDA kernels, checks their adjoints and shrinks the failures."""
