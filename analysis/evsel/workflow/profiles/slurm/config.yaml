# snakemake all --workflow-profile slurm
# Needs snakemake-executor-plugin-slurm, and a working directory that every node sees.
executor: slurm
jobs: 200
local-cores: 2                # for the report, which is written where Snakemake runs
retries: 2                    # each attempt gets more memory and time
latency-wait: 60
scheduler: greedy
rerun-incomplete: true
# slurm-status-command: squeue  # on a cluster without accounting, where the run would otherwise hang

default-resources:            # memory in MB, run time in minutes
  mem_mb: 8000 * attempt
  runtime: 120 * attempt
  # slurm_partition: short
  # slurm_account: my_group

set-threads:                  # other rules take one, and conclude two
  train: 8
  probe: 8
  calibrate: 4
  reweight: 4
  explore: 4
  draw: 4
  report: 2

set-resources:
  read:
    batch_mb: 4000            # the input of one job: smaller files are grouped, larger ones shared
    mem_mb: 2000 * attempt
    runtime: 30 * attempt
  train:
    mem_mb: 16000 * attempt
    runtime: 240 * attempt
  draw:
    mem_mb: 4000 * attempt
    runtime: 30 * attempt
