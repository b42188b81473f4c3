#!/usr/bin/env bash
# Usage: slurm.sh FOLDER COMMAND...   Runs COMMAND beside a one-node Slurm that ends with it. Needs root.
# The daemons get network and process namespaces of their own, so nothing outside can reach or outlive them.
set -euo pipefail
[[ $$ == 1 ]] || exec unshare --net --uts --pid --fork --mount-proc --kill-child bash "$0" "$@"
folder=$1
shift

hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo  # the resolver gives no IPv4 answers while 127.0.0.1 is the only address
mkdir -p "$folder"/{state,spool}
export SLURM_CONF=$folder/slurm.conf PATH=$PATH:/usr/sbin
cat > "$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/slurmd.log
JobCompType=jobcomp/filetxt
JobCompLoc=$folder/jobs.txt
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
NodeName=localhost NodeAddr=127.0.0.1 CPUs=${NODE_CPUS:-2} RealMemory=640000
PartitionName=test Nodes=localhost Default=YES
CONF
mungekey --create --force --keyfile "$folder/munge.key"
munged --force --key-file "$folder/munge.key" --socket "$folder/munge.socket" --pid-file "$folder/munge.pid" \
    --log-file "$folder/munge.log" --seed-file "$folder/munge.seed" 2> /dev/null
slurmctld -c
slurmd -N localhost
"$@"
