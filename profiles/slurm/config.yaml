# skewcast run --workflow-profile slurm. See docs/cluster.md.
executor: slurm
jobs: 50
cores: 4  # for one submitted job
local-cores: 1
retries: 2
latency-wait: 60

# It takes the place of profiles/default, so it repeats that.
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
  measure: imbalance_analysis
  imbalance_tables: imbalance_analysis
  controls: imbalance_analysis
  forecast: imbalance_analysis
  imbalance_figures: imbalance_analysis
  adversarial_tables: adversarial_analysis
  adversarial_figures: adversarial_analysis
  mitigation_tables: mitigation_analysis
  mitigation_figures: mitigation_analysis
group-components:
  grid: 12
  dataset: 34
  adversarial_analysis: 2

# Megabytes and minutes. A retry asks for more of both.
default-resources:
  mem_mb: 600 * attempt
  runtime: 2 * attempt
set-resources:
  grid: {mem_mb: 600 * attempt, runtime: 10 * attempt}
