"""FILE CELLS N LAMBDA1 LAMBDA2: solves for the columns of A and then b in the file.

Prints CPU seconds and the objective.
"""
import sys
import time

import cvxpy as cp
import numpy as np

columns = np.fromfile(sys.argv[1]).reshape(-1, int(sys.argv[3]))
a, b = columns[:-1].T, columns[-1]
lambda1, lambda2 = float(sys.argv[4]), float(sys.argv[5])

start = time.process_time()
beta = cp.Variable(a.shape[1])
objective = (
    cp.sum_squares(b - a @ beta) / 2 + lambda1 * cp.norm1(beta) + lambda2 * cp.norm1(cp.diff(beta))
)
cp.Problem(cp.Minimize(objective)).solve(solver=cp.CLARABEL, tol_gap_abs=0, tol_gap_rel=1e-9)
print(time.process_time() - start, objective.value)
