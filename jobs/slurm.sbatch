#!/bin/bash
#SBATCH --job-name=everyway
#SBATCH --ntasks=16
#SBATCH --cpus-per-task=1
#SBATCH --mem-per-cpu=2G
#SBATCH --time=04:00:00
#SBATCH --signal=B:TERM@60
#SBATCH --no-kill
#
# A scheduler, one worker for each Slurm task, and the driver, all in one allocation:
#
#   source .venv/bin/activate
#   sbatch --ntasks=64 jobs/slurm.sbatch --job jobs/large.toml --out /shared/results
#
# The arguments are those of `everyway all`. If the time runs out, submit it again: it resumes.
# Everything listens on its node's own address, or on that of `--interface ib0`, or on DASK_HOST.
set -euo pipefail

# A requeued job keeps its number, and would meet the file of a scheduler that is gone.
scheduler_file="$PWD/scheduler-$SLURM_JOB_ID-$(date +%s).json"
listen=(--dashboard-address 127.0.0.1:0 --scheduler-file "$scheduler_file" ${DASK_HOST:+--host "$DASK_HOST"})
arguments=()
while (($#)); do
    case $1 in
        --interface) listen+=("$1" "${2:?--interface needs a name, such as ib0}") && shift ;;
        --interface=*) listen+=("$1") ;;
        *) arguments+=("$1") ;;
    esac
    shift
done
export NUMBA_CACHE_DIR="${NUMBA_CACHE_DIR:-$HOME/.cache/everyway}"
export MALLOC_TRIM_THRESHOLD_=268435456 MALLOC_MMAP_THRESHOLD_=33554432
export DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED=False
trap 'kill $(jobs -p) 2>/dev/null || true; wait; rm -f "$scheduler_file"' EXIT

dask scheduler --port 0 "${listen[@]}" 2>"scheduler-$SLURM_JOB_ID.log" &
srun --no-kill --kill-on-bad-exit=0 --wait=0 \
    dask worker --nthreads 1 --memory-limit "${SLURM_MEM_PER_CPU:-2048}MiB" --no-dashboard "${listen[@]}" \
    >"workers-$SLURM_JOB_ID.log" 2>&1 &

# In the background, because the shell would hold Slurm's warning back until a foreground command had ended.
everyway all --scheduler-file "$scheduler_file" "${arguments[@]}" &
driver=$!
trap 'kill "$driver"; wait "$driver" || exit' TERM
wait "$driver"
