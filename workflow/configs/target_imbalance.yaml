# Does a rarer outcome make the gaps larger, or change how well balance predicts them?
#   skewcast run comparison --configfile workflow/configs/target_imbalance.yaml --cores 2
# The answer is in docs/comparison.md.

imbalance:
  # A part of the paper's grid, which keeps the eight cases within ten CPU minutes.
  seeds: 6
  shares: [0.01, 0.1, 0.5, 0.9, 0.99]
  # Resampling the target copies rows, so the split comes first and keeps them out of the test set.
  protocol: split_first
  sampler: {name: random}
  # At a threshold of 0.5, a model would hardly ever predict a rare outcome, and so have no gaps.
  classifier: {threshold: base_rate}

comparison:
  cases:
    - {name: credit, changes: {}}
    - {name: adult, changes: {dataset: adult, distribution_attribute: race}}
  sweep: {key: positive_share, values: [0.02, 0.05, 0.2, 0.5]}
