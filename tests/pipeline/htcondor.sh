#!/usr/bin/env bash
# Usage: htcondor.sh SYSTEM FOLDER COMMAND...   Runs COMMAND beside a personal HTCondor pool that ends with it.
# SYSTEM is an unpacked Debian that holds HTCondor. In these namespaces it stands in for /usr, and the only network
# is the loopback, so nothing outside can reach or outlive the daemons.
set -euo pipefail
[[ $$ == 1 ]] || exec unshare --map-root-user --net --uts --pid --fork --mount-proc --kill-child bash "$0" "$@"
system=$1 folder=$2
shift 2

hostname localhost
ip link set lo up
mount --bind "$system/usr" /usr
mkdir -p "$folder"/{log,spool,execute}
export CONDOR_CONFIG=$folder/condor_config PATH=/usr/sbin:/usr/bin
cat > "$CONDOR_CONFIG" <<CONF
RELEASE_DIR = /usr
LIBEXEC = /usr/libexec/condor
LOCAL_DIR = $folder
RUN = \$(LOG)
LOCK = \$(LOG)
DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD STARTD
CONDOR_HOST = 127.0.0.1
NETWORK_INTERFACE = 127.0.0.1
ENABLE_IPV6 = false
USE_SHARED_PORT = false
CONDOR_DEVELOPERS_COLLECTOR = NONE
SEC_DEFAULT_AUTHENTICATION_METHODS = FS
ALLOW_READ = *
ALLOW_WRITE = *
ALLOW_DAEMON = *
ALLOW_ADMINISTRATOR = *
ALLOW_NEGOTIATOR = *
NUM_CPUS = 2
MEMORY = 64000
RUNBENCHMARKS = false
NEGOTIATOR_INTERVAL = 2
NEGOTIATOR_CYCLE_DELAY = 1
NEGOTIATOR_MIN_INTERVAL = 1
SCHEDD_MIN_INTERVAL = 1
UPDATE_INTERVAL = 2
PERIODIC_EXPR_INTERVAL = 2
CLAIM_WORKLIFE = 0
# The rules of the IGWN pools. With no default, a job's disk request can only be its own.
SUBMIT_ALLOW_GETENV = false
JOB_DEFAULT_REQUESTDISK = undefined
SUBMIT_REQUIREMENT_NAMES = Accounting Disk
SUBMIT_REQUIREMENT_Accounting = AcctGroup =!= undefined && AcctGroupUser =!= undefined
SUBMIT_REQUIREMENT_Disk = RequestDisk =!= undefined
CONF

# HTCondor takes no job from root.
unshare --map-user=nobody --map-group=nogroup bash -ec '
    condor_master
    for _ in {1..60}; do condor_q &> /dev/null && break; sleep 1; done
    "$@"
    condor_history -file "$0/spool/history" -json > "$0/jobs.json"
' "$folder" "$@"
