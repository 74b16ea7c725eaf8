# snakemake all --workflow-profile htcondor
# Needs snakemake-executor-plugin-htcondor, and a working directory that every node sees.
executor: htcondor
jobs: 200
local-cores: 2                # for the report, which is written where Snakemake runs
retries: 2                    # each attempt gets more memory
latency-wait: 60
scheduler: greedy
rerun-incomplete: true

default-resources:
  htcondor_request_mem_mb: 8000 * attempt
  htcondor_request_disk_mb: 2000
  # Seconds. Past allowed_execute_duration a job is held, not retried, so it is generous.
  allowed_execute_duration: 14400
  getenv: "'True'"            # for your grid proxy and PYTHONPATH; some pools want a list of names
  # classad_JobFlavour: "'workday'"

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
    htcondor_request_mem_mb: 2000 * attempt
    allowed_execute_duration: 7200
  train:
    htcondor_request_mem_mb: 16000 * attempt
    allowed_execute_duration: 43200
  draw:
    htcondor_request_mem_mb: 4000 * attempt
    allowed_execute_duration: 7200
