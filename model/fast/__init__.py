"""Every trick that makes Python quick enough: bit sets, packed integers and look-up tables.

Nothing here changes the mathematics, and each routine has a plain twin in tests/test_fast.py.
"""
