"""The call path's database work: few statements, on standing threads, in shared commits."""
