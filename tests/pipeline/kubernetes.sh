#!/usr/bin/env bash
# Usage: kubernetes.sh PROGRAMS FOLDER VOLUME PYTHON APPTAINER IMAGE COMMAND...
# Runs COMMAND beside a real API server that ends with it, and writes FOLDER/site.config for Nextflow. Needs root.
# The only network in these namespaces is their own loopback, so nothing outside can reach or outlive the daemons.
set -euo pipefail
[[ $$ == 1 ]] || exec unshare --net --uts --pid --fork --mount-proc --kill-child bash "$0" "$@"
programs=$1/bin folder=$2 volume=$3 python=$4 apptainer=$5 image=$6
shift 6

hostname localhost
ip link set lo up
mkdir -p "$folder" "$volume"
token=$(openssl rand -hex 16)
echo "$token,test,1,system:masters" > "$folder/tokens.csv"
openssl genrsa -out "$folder/accounts.key" 2048 2> /dev/null
"$programs/etcd" --data-dir "$folder/etcd" --unsafe-no-fsync &> "$folder/etcd.log" &
"$programs/kube-apiserver" --etcd-servers http://127.0.0.1:2379 --cert-dir "$folder" --bind-address 127.0.0.1 \
    --advertise-address 127.0.0.1 --endpoint-reconciler-type none --token-auth-file "$folder/tokens.csv" \
    --service-account-key-file "$folder/accounts.key" --service-account-signing-key-file "$folder/accounts.key" \
    --service-account-issuer test --disable-admission-plugins ServiceAccount &> "$folder/apiserver.log" &
cat > "$folder/site.config" <<CONF
k8s {
    client = [server: 'https://127.0.0.1:6443', token: '$token']
    storageClaimName = 'work'
    storageMountPath = '$volume'
}
executor.pollInterval = '1 sec'
CONF
"$python" "$(dirname "$0")/node.py" "$folder" "$token" "$apptainer" "$image" &> "$folder/node.log" &
for _ in {1..180}; do [[ -e $folder/ready ]] && break; sleep 1; done
"$@"
