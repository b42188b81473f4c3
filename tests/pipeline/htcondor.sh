#!/usr/bin/env bash
# Usage: htcondor.sh PREFIX FOLDER COMMAND...   Runs COMMAND beside a personal HTCondor that ends with it.
# The daemons get network and process namespaces of their own. HTCondor runs no job as root, so root is mapped away.
set -euo pipefail
if [[ $$ != 1 ]]; then
    exec unshare --map-root-user --net --uts --pid --fork --mount-proc --kill-child bash "$0" "$@"
elif [[ $(id -u) == 0 ]]; then
    hostname localhost
    ip link set lo up
    exec unshare --map-user=nobody --map-group=nogroup bash "$0" "$@"
fi
prefix=$1 folder=$2
shift 2

mkdir -p "$folder"/{log,spool,execute,lock,run}
export CONDOR_CONFIG=$folder/condor_config PATH=$PATH:$prefix/bin:$prefix/sbin
cat > "$CONDOR_CONFIG" <<CONF
RELEASE_DIR = $prefix
LIBEXEC = $prefix/libexec/condor
LOCAL_DIR = $folder
LOCK = $folder/lock
RUN = $folder/run
DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD STARTD
CONDOR_HOST = 127.0.0.1
NETWORK_INTERFACE = 127.0.0.1
BIND_ALL_INTERFACES = false
ENABLE_IPV6 = false
USE_SHARED_PORT = false
SEC_DEFAULT_AUTHENTICATION_METHODS = FS
ALLOW_READ = *
ALLOW_WRITE = *
ALLOW_DAEMON = *
ALLOW_NEGOTIATOR = *
ALLOW_ADMINISTRATOR = *
BASE_CGROUP =
MOUNT_UNDER_SCRATCH =
RUNBENCHMARKS = false
NEGOTIATOR_INTERVAL = 2
NEGOTIATOR_CYCLE_DELAY = 1
NEGOTIATOR_MIN_INTERVAL = 1
UPDATE_INTERVAL = 2
CONF
condor_master
for _ in {1..60}; do
    condor_q > /dev/null 2>&1 && break
    sleep 1
done
"$@"
