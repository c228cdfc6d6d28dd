#!/bin/bash
#SBATCH --job-name=everyway
#SBATCH --array=1-16
#SBATCH --cpus-per-task=1
#SBATCH --mem-per-cpu=4G
#SBATCH --time=02:00:00
#
# One shard for each member of a job array. No node connects to another:
#
#   source .venv/bin/activate
#   sbatch --array=1-64 jobs/slurm_array.sbatch --job jobs/large.toml --out /shared/results
#
# The arguments are those of `everyway all`, unless they name another command, and may begin with `--puzzle FILE.py`.
# A shard that runs out of time exits 3; submit the array again to resume. With `verify`, each member makes its own audit.
# Member K does shard K. If the array starts at 0, that member does the last shard.
# To submit only some, say how many there are: SHARDS=64 sbatch --array=3,17 ...
set -euo pipefail

words=("$@")
while [[ ${words[0]:-} == --puzzle* ]]; do
    [[ ${words[0]} == *=* ]] && words=("${words[@]:1}") || words=("${words[@]:2}")
done
[[ ${words[0]:--} != -* ]] || set -- all "$@"

export NUMBA_CACHE_DIR="${NUMBA_CACHE_DIR:-$HOME/.cache/everyway}"
shards=${SHARDS:-$((SLURM_ARRAY_TASK_MAX + (SLURM_ARRAY_TASK_MIN == 0)))}
shard=$((SLURM_ARRAY_TASK_ID == 0 ? shards : SLURM_ARRAY_TASK_ID))
options=()
[[ ${words[0]:-} == verify ]] || options+=(--shard "$shard/$shards")
options+=(--workers "${SLURM_CPUS_PER_TASK:-1}")

unset "${!SQUEUE_@}"  # The user's own defaults for squeue could hide this job from it.
for pause in 1 3 0; do  # A busy controller may not answer. If it never does, work until Slurm stops the job.
    end=$(SLURM_TIME_FORMAT=%s squeue --noheader --jobs "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID" --format %e) && break
    end=${SLURM_JOB_END_TIME:-}
    sleep "$pause"
done
if [[ $end =~ ^[0-9]+$ ]]; then  # A job without a time limit has a word here.
    options+=(--time-limit "$((end - $(date +%s) - 10))s")  # less what Python may need to start from a shared disk
fi

before=$(($# - ${#words[@]} + 1))  # The user's own options come last, so that they count.
[[ $1 != all ]] || before=1
exec everyway "${@:1:before}" "${options[@]}" "${@:before+1}"
