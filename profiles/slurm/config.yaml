# The profile for a Slurm cluster: `skewcast run --workflow-profile slurm`. See docs/running.md.
executor: slurm
jobs: 50
cores: 4  # the most that one submitted job may use
local-cores: 1
retries: 2
latency-wait: 60

# This profile replaces profiles/default, so it repeats that profile's settings.
rerun-triggers: [mtime, params, input, software-env]
rerun-incomplete: true
keep-going: true
scheduler: greedy
quiet: [host, reason]

# Most jobs take seconds, far less than their wait in a queue, so they are submitted in groups.
groups:
  grid: grid
  mutate: dataset
  split: dataset
  fit: dataset
  score: dataset
  derive_measures: research_questions
  rq1: research_questions
  rq2: research_questions
  rq3: research_questions
  judge_claims: research_questions
  control_correlations: research_questions
group-components:
  grid: 12
  dataset: 34

# Memory is in megabytes and runtime in minutes, and a retry asks for more of both. The comments
# give the most that a job took on the bundled data. Setting the resources here leaves
# --default-resources free for your account and partition.
set-resources:
  prepare: &small {mem_mb: 1000 * attempt, runtime: 2 * attempt}  # 12 s and 490 MB
  neighbors: *small
  mutate: *small
  split: *small
  fit: *small
  score: *small
  collect_study: *small
  derive_measures: *small
  rq1: *small
  rq2: *small
  rq3: *small
  judge_claims: *small
  control_correlations: *small
  replication_analysis: *small
  adversarial_analysis: *small
  mitigation_analysis: *small
  alternatives_analysis: *small
  backtest_analysis: *small
  representation_analysis: *small
  comparison_analysis: *small
  robustness_analysis: {mem_mb: 1000 * attempt, runtime: 15 * attempt}  # 3 minutes
  grid: {mem_mb: 800 * attempt, runtime: 10 * attempt}  # 2 s and 100 MB; trees take 4 minutes
  run_repeat: {mem_mb: 1000 * attempt, runtime: 20 * attempt}  # 8 minutes and 350 MB, in mitigation
