#!/bin/bash
#SBATCH --job-name=everyway
#SBATCH --array=1-16
#SBATCH --cpus-per-task=1
#SBATCH --mem-per-cpu=2G
#SBATCH --time=02:00:00
#
# One shard for each member of a job array. No node connects to another:
#
#   source .venv/bin/activate
#   sbatch --array=1-64 jobs/slurm_array.sbatch --job jobs/large.toml --out /shared/results
#
# The arguments are those of `everyway all`. A shard that runs out of time exits 3; submit the array again to resume.
# Member K does shard K. If the array starts at 0, that member does the last shard.
# To submit only some, say how many there are: SHARDS=64 sbatch --array=3,17 ...
set -euo pipefail

export NUMBA_CACHE_DIR="${NUMBA_CACHE_DIR:-$HOME/.cache/everyway}"
shards=${SHARDS:-$((SLURM_ARRAY_TASK_MAX + (SLURM_ARRAY_TASK_MIN == 0)))}
shard=$((SLURM_ARRAY_TASK_ID == 0 ? shards : SLURM_ARRAY_TASK_ID))
options=(--shard "$shard/$shards" --workers "${SLURM_CPUS_PER_TASK:-1}")

unset "${!SQUEUE_@}"  # The user's own defaults for squeue could hide this job from it.
for pause in 1 3 0; do  # A busy controller may not answer. If it never does, work until Slurm stops the job.
    end=$(SLURM_TIME_FORMAT=%s squeue --noheader --jobs "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID" --format %e) && break
    end=${SLURM_JOB_END_TIME:-}
    sleep "$pause"
done
if [[ $end =~ ^[0-9]+$ ]]; then  # A job without a time limit has a word here.
    options+=(--time-limit "$((end - $(date +%s) - 10))s")  # less what Python may need to start from a shared disk
fi

exec everyway all "${options[@]}" "$@"
