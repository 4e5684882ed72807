"""Solves the problem that bench_regression.c wrote; prints CPU seconds and the objective."""
import sys
import time

import cvxpy as cp
import numpy as np

numbers = np.fromfile(sys.argv[1])
n, p = int(numbers[0]), int(numbers[1])
lambda1, lambda2 = numbers[2:4]
a, b = numbers[4:-n].reshape(p, n).T, numbers[-n:]

start = time.process_time()
beta = cp.Variable(p)
objective = (
    cp.sum_squares(b - a @ beta) / 2 + lambda1 * cp.norm1(beta) + lambda2 * cp.norm1(cp.diff(beta))
)
cp.Problem(cp.Minimize(objective)).solve(solver=cp.CLARABEL, tol_gap_abs=0, tol_gap_rel=1e-9)
print(time.process_time() - start, objective.value)
