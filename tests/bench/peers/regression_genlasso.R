# FILE CELLS N LAMBDA1 LAMBDA2: follows genlasso's path down to these penalties, for the columns of
# A and then b in the file. A lambda2 of 0 asks for the whole path, with lambda1 as its gamma.
# Prints CPU seconds and the objective.
suppressMessages(library(genlasso))

arguments <- commandArgs(trailingOnly = TRUE)
n <- as.numeric(arguments[3])
lambda1 <- as.numeric(arguments[4])
lambda2 <- as.numeric(arguments[5])
input <- file(arguments[1], "rb", raw = TRUE)
columns <- matrix(readBin(input, "double", as.numeric(arguments[2])), n)
a <- columns[, -ncol(columns)]
b <- columns[, ncol(columns)]

# Columns of variance 1, which its tolerances and its ridge for p > n expect.
gamma <- if (lambda2 > 0) lambda1 / lambda2 else lambda1
time <- system.time(path <- suppressWarnings(
  fusedlasso1d(sqrt(n) * b, X = sqrt(n) * a, gamma = gamma, minlam = n * lambda2,
               maxsteps = if (lambda2 > 0) 1e6 else 2000)
))
beta <- coef(path, lambda = max(n * lambda2, min(path$lambda)))$beta
objective <- sum((b - a %*% beta)^2) / 2 + lambda1 * sum(abs(beta)) + lambda2 * sum(abs(diff(beta)))
cat(sprintf("%.6f %.17g\n", time[["user.self"]] + time[["sys.self"]], objective))
