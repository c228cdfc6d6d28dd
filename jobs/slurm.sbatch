#!/bin/bash
#SBATCH --job-name=everyway
#SBATCH --ntasks=16
#SBATCH --cpus-per-task=1
#SBATCH --mem-per-cpu=2G
#SBATCH --time=04:00:00
#SBATCH --signal=B:TERM@60
#SBATCH --no-kill
#
# The driver, and one worker for each Slurm task, all in one allocation:
#
#   source .venv/bin/activate
#   sbatch --ntasks=64 jobs/slurm.sbatch --job jobs/large.toml --out /shared/results
#
# The arguments are those of `everyway all`. If the time runs out, submit it again: it resumes.
set -euo pipefail

file="$PWD/run-$SLURM_JOB_ID.json"
rm -f "$file"  # A requeued job keeps its number.
srun --no-kill --kill-on-bad-exit=0 --wait=0 everyway worker "$file" --workers 1 >"workers-$SLURM_JOB_ID.log" 2>&1 &
exec everyway all --serve "$file" "$@"
