#!/usr/bin/env bash
# check_metrics.sh PROGRAM: passes a running server's /metrics to Prometheus's own checker.
set -euo pipefail

coproc server { exec "$1" --port 0 2>&1; }
trap 'kill "$server_PID"' EXIT
read -r _ _ url <&"${server[0]}"

curl -sSf -o /dev/null "$url/v1/flsa" -d '{"y": [0, 0, 4, 4], "lambda2": 1}'
curl -sS -o /dev/null "$url/nowhere"
curl -sSf "$url/metrics" | promtool check metrics
echo "promtool accepts /metrics"
