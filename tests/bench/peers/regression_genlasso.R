# Follows genlasso's path down to the penalties that bench_regression.c wrote, and prints CPU seconds
# and the objective. A lambda2 of 0 asks for the whole path, with lambda1 as its gamma.
suppressMessages(library(genlasso))

input <- file(commandArgs(trailingOnly = TRUE)[1], "rb", raw = TRUE)
header <- readBin(input, "double", 4)
n <- header[1]
p <- header[2]
lambda1 <- header[3]
lambda2 <- header[4]
a <- matrix(readBin(input, "double", n * p), n)
b <- readBin(input, "double", n)

# Columns of variance 1, which its tolerances and its ridge for p > n expect.
gamma <- if (lambda2 > 0) lambda1 / lambda2 else lambda1
time <- system.time(path <- suppressWarnings(
  fusedlasso1d(sqrt(n) * b, X = sqrt(n) * a, gamma = gamma, minlam = n * lambda2,
               maxsteps = if (lambda2 > 0) 1e6 else 2000)
))
beta <- coef(path, lambda = max(n * lambda2, min(path$lambda)))$beta
objective <- sum((b - a %*% beta)^2) / 2 + lambda1 * sum(abs(beta)) + lambda2 * sum(abs(diff(beta)))
cat(sprintf("%.6f %.17g\n", time[["user.self"]] + time[["sys.self"]], objective))
