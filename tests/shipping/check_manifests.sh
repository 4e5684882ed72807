#!/usr/bin/env bash
# Passes the Compose file to Compose, and the Kubernetes manifests to an API server of its own on
# loopback. Each must also refuse planted mistakes, or its consent would mean nothing.
set -euo pipefail

work=$(mktemp -d)
trap '{ jobs -p | xargs -r kill -KILL; wait; } 2>/dev/null; rm -rf "$work"' EXIT

# refuses CHECK FILE SED_SCRIPT COMPLAINT
refuses() {
    local said
    if said=$(sed "$3" "$2" | "$1" 2>&1) || [[ $said != *"$4"* ]]; then
        echo "FAILED: $1 did not object to $3: $said" >&2
        exit 1
    fi
}

compose() {
    docker-compose --project-directory docker --file - config --quiet
}

compose <docker/compose.yaml
refuses compose docker/compose.yaml 's/read_only/readonly/' readonly
refuses compose docker/compose.yaml 's/^  replica:/  other:/' replica
echo "Compose accepts docker/compose.yaml."

# Below the range from which the kernel hands out ports.
port=$((20000 + RANDOM % 10000))
while grep -qs ":$(printf %04X $port) " /proc/net/tcp /proc/net/tcp6; do
    port=$((port + 1))
done

kube() {
    kubectl --kubeconfig /dev/null --cache-dir "$work/cache" --server "https://127.0.0.1:$port" \
        --certificate-authority "$work/apiserver.crt" --token "$token" "$@"
}

start_api_server() {
    cd "$work"
    openssl genrsa -out accounts.key 2048 2>/dev/null
    echo "$token,admin,1,system:masters" >tokens.csv
    exec kube-apiserver --etcd-servers unix://etcd:0 --bind-address 127.0.0.1 \
        --secure-port "$port" --advertise-address 127.0.0.1 --endpoint-reconciler-type none \
        --cert-dir . --token-auth-file tokens.csv --authorization-mode RBAC \
        --service-cluster-ip-range 10.0.0.0/24 --service-account-issuer https://127.0.0.1 \
        --service-account-key-file accounts.key --service-account-signing-key-file accounts.key
}

token=$(openssl rand -hex 16)
(cd "$work" && exec etcd --unsafe-no-fsync --listen-peer-urls unix://peers:0 \
    --listen-client-urls unix://etcd:0 --advertise-client-urls unix://etcd:0) &>>"$work/log" &
start_api_server &>>"$work/log" &
until kube create namespace check &>/dev/null; do
    if ((SECONDS > 180)); then
        tail "$work/log"
        exit 1
    fi
    sleep 0.5
done
kube label namespace check pod-security.kubernetes.io/warn=restricted >/dev/null

kubernetes() {
    kube apply --namespace check --dry-run=server --validate=strict --warnings-as-errors --filename -
}

kube kustomize docker/kubernetes >"$work/all.yaml"
kubernetes <"$work/all.yaml"
refuses kubernetes "$work/all.yaml" 's/readinessProbe/readynessProbe/' readynessProbe
refuses kubernetes "$work/all.yaml" 's/maxReplicas: .*/maxReplicas: 1/' maxReplicas
refuses kubernetes "$work/all.yaml" 's/runAsNonRoot: true/runAsNonRoot: false/' PodSecurity
echo "$(kube-apiserver --version) accepts docker/kubernetes at the restricted security level."
