# skewcast run --workflow-profile slurm. See docs/running.md.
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
  balance_and_unfairness: imbalance_analysis
  rq1_anova: imbalance_analysis
  rq2_spearman: imbalance_analysis
  rq3_differences: imbalance_analysis
  imbalance_claims: imbalance_analysis
  controls: imbalance_analysis
  balance_curves: imbalance_analysis
  replication_balance_and_unfairness: replication_analysis
  replication_rq1_anova: replication_analysis
  replication_rq2_spearman: replication_analysis
  replication_rq3_differences: replication_analysis
  replication_imbalance_claims: replication_analysis
  replication_controls: replication_analysis
  replication_balance_curves: replication_analysis
  adversarial_tables: adversarial_analysis
  adversarial_figures: adversarial_analysis
  mitigation_tables: mitigation_analysis
  mitigation_figures: mitigation_analysis
group-components:
  grid: 12
  dataset: 34
  adversarial_analysis: 2

# Megabytes and minutes, beside the most that a job took on the bundled data. A retry asks for more.
# They are all set here, which leaves --default-resources free for your account and partition.
set-resources:
  prepare: &small {mem_mb: 1000 * attempt, runtime: 2 * attempt}  # 12 s and 490 MB
  neighbors: *small
  mutate: *small
  split: *small
  fit: *small
  score: *small
  collect: *small
  collect_runs: *small
  collect_mitigation: *small
  collect_variants: *small
  balance_and_unfairness: *small
  rq1_anova: *small
  rq2_spearman: *small
  rq3_differences: *small
  imbalance_claims: *small
  controls: *small
  balance_curves: *small
  collect_readings: *small
  readings: *small
  replication_balance_and_unfairness: *small
  replication_rq1_anova: *small
  replication_rq2_spearman: *small
  replication_rq3_differences: *small
  replication_imbalance_claims: *small
  replication_controls: *small
  replication_balance_curves: *small
  adversarial_tables: *small
  adversarial_figures: *small
  mitigation_tables: *small
  mitigation_figures: *small
  robustness_figures: *small
  collect_backtest: *small
  backtest_scores: *small
  backtest_run: {mem_mb: 1000 * attempt, runtime: 5 * attempt}
  grid: {mem_mb: 800 * attempt, runtime: 10 * attempt}  # 2 s and 100 MB; trees take 4 minutes
  adversarial_run: {mem_mb: 800 * attempt, runtime: 5 * attempt}  # 30 s and 240 MB
  mitigation_run: {mem_mb: 1000 * attempt, runtime: 20 * attempt}  # 8 minutes and 350 MB
  robustness_tables: {mem_mb: 1000 * attempt, runtime: 15 * attempt}  # 3 minutes
