#!/bin/bash
#SBATCH --job-name=everyway
#SBATCH --ntasks=16
#SBATCH --cpus-per-task=1
#SBATCH --mem-per-cpu=4G
#SBATCH --time=04:00:00
#SBATCH --signal=B:TERM@60
#SBATCH --no-kill
#
# The driver, and one worker for each Slurm task, all in one allocation:
#
#   source .venv/bin/activate
#   sbatch --ntasks=64 jobs/slurm.sbatch --job jobs/large.toml --out /shared/results
#
# The arguments are those of `everyway all`, unless they name another command, such as `verify`. They may begin with
# `--puzzle FILE.py`. If the time runs out, submit it again: it resumes.
set -euo pipefail

words=("$@")
while [[ ${words[0]:-} == --puzzle* ]]; do
    [[ ${words[0]} == *=* ]] && words=("${words[@]:1}") || words=("${words[@]:2}")
done
[[ ${words[0]:--} != -* ]] || set -- all "$@"

file="$PWD/run-$SLURM_JOB_ID.json" log="workers-$SLURM_JOB_ID.log"
rm -f "$file"  # A requeued job keeps its number.
{
    status=0
    srun --no-kill --kill-on-bad-exit=0 --wait=0 everyway worker "$file" --workers 1 >"$log" 2>&1 || status=$?
    # A driver removes its file before it lets the workers go. So if that is there, or yet to come, they went too soon.
    while kill -0 $$ 2>/dev/null && [[ ! -e $file ]]; do sleep 0.2; done
    if kill -0 $$ 2>/dev/null; then
        echo "error: srun ended with status $status, so no worker can come. $log ends:" >&2
        tail -n 5 "$log" >&2
        kill -TERM $$
    fi
} &
exec everyway "$@" --serve "$file"
