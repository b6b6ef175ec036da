#!/usr/bin/env bash
#SBATCH --job-name=plait-study
#SBATCH --cpus-per-task=4
#SBATCH --mem-per-cpu=1G
#SBATCH --time=01:00:00
#
# Runs `plait study` with the arguments given. In a job array each task runs one shard; as a single job it
# runs whatever the array left, and draws the results:
#
#   array=$(sbatch --parsable --array=1-16 scripts/slurm-study.sh reordering --out results/full)
#   sbatch --dependency="afterany:${array%%;*}" scripts/slurm-study.sh reordering --out results/full
#
# Every node must see the output folder and the same build of the program: $PLAIT, or target/release/plait.
set -euo pipefail

plait=${PLAIT:-target/release/plait}
if ! command -v "$plait" >/dev/null; then
  echo "slurm-study: cannot run $plait; run 'cargo build --release', or set PLAIT" >&2
  exit 2
fi

if [[ -n ${SLURM_CPUS_PER_TASK:-} ]]; then
  export RAYON_NUM_THREADS=$SLURM_CPUS_PER_TASK
fi

if [[ -n ${SLURM_ARRAY_TASK_ID:-} ]]; then
  first=${SLURM_ARRAY_TASK_MIN:?} last=${SLURM_ARRAY_TASK_MAX:?} step=${SLURM_ARRAY_TASK_STEP:-1}
  shard=$(((SLURM_ARRAY_TASK_ID - first) / step + 1))
  shards=$(((last - first) / step + 1))
  set -- --shard "$shard/$shards" "$@"
fi

exec "$plait" study "$@"
