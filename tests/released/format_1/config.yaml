# A skewcast study. Run it in this folder with: skewcast run --cores 2
format_version: 1

# What the default target runs, and results/report.html shows.
studies: [imbalance, adversarial]

imbalance:
  # One of `datasets` below, and the two of its protected attributes that are mutated.
  dataset: own
  distribution_attribute: region  # is given each of `distributions`
  share_attribute: gender  # its rarest class is given each of `shares`

  # The grid. Each distribution but `balance` is rotated over the classes.
  seeds: 50  # the first n of one fixed draw from 1-1000
  shares: [0.01, 0.025, 0.05, 0.075, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.925, 0.95, 0.975, 0.99]
  distributions: [balance, quasi_balance, one_off, half_high, power_2]

  # mutate_first: as in the paper, so copies of a row can be both trained and tested on.
  # split_first:  split the real rows, then mutate each side on its own.
  # null:         mutate_first for a bundled dataset, split_first for your own.
  protocol: split_first
  test_fraction: 0.3
  positive_share: null  # also resample the target, to this share of positives

  sampler:
    name: smote     # smote (as R's UBL), or imbalanced-learn's smotenc or random
    neighbors: 5
    distance: heom  # for smote: heom scales numbers by their range, euclidean does not
    per_seed: true  # false: all seeds share one sample for each distribution

  classifier:
    name: logistic  # or a scikit-learn classifier, such as sklearn.naive_bayes.GaussianNB
    parameters: {}  # for that classifier
    protected_as_predictors: false
    threshold: 0.5

  scoring:
    # Is a group without rows one of the m groups of a balance measure?
    # count, ignore, or paper (for single attributes only).
    # null: paper for a bundled dataset, count for your own.
    empty_groups: count
    # A rate with nobody in its denominator: skip it, take it as zero, or make the criterion missing.
    undefined_rates: skip

  bootstrap: 500  # resamples of whole seeds, for the correlations' intervals

  # batched: a job for each seed. per_dataset: four jobs for each dataset, with files to open.
  jobs: batched

robustness:
  seeds: 10
  # What the paper leaves open, as keys of `imbalance`. Every combination is a variant.
  choices:
    - {key: classifier.protected_as_predictors, values: [false, true]}
    - {key: sampler.distance, values: [heom, euclidean]}
    - {key: sampler.per_seed, values: [true, false]}
    - {key: protocol, values: [mutate_first, split_first]}
    - {key: scoring.undefined_rates, values: [skip, zero]}
    - {key: scoring.empty_groups, values: [paper, count, ignore]}
  # Its future work. Each of these is one variant: `imbalance` with the given changes.
  variants:
    - name: boosted trees
      changes: {seeds: 3, classifier: {name: sklearn.ensemble.HistGradientBoostingClassifier}}
    - {name: naive Bayes, changes: {classifier: {name: sklearn.naive_bayes.GaussianNB}}}
    - {name: SMOTENC, changes: {seeds: 3, sampler: {name: smotenc}}}
    - {name: random sampling, changes: {sampler: {name: random}}}
    - {name: 10% positives, changes: {positive_share: 0.1}}
    - {name: 50% positives, changes: {positive_share: 0.5}}
    - {name: Adult, changes: {dataset: adult, share_attribute: sex, distribution_attribute: race}}
    - {name: COMPAS, changes: {dataset: compas, share_attribute: sex, distribution_attribute: age}}
    - {name: German Credit, changes: {dataset: german, share_attribute: sex, distribution_attribute: age}}

adversarial:
  dataset: own
  # released: the authors' code. paper_text: their printed settings. corrected: for your own data.
  preset: corrected
  # Sets of protected attributes: a run for each set of `optimize`, scored by each of `measure`.
  optimize: [[gender], [region], [gender, region]]
  measure: [[gender], [region], [gender, region]]
  experiments: [{epochs: 30, batch_size: 128, attack_points: 10}]  # numbered from 1; each runs with and without the Feeder
  repeats: 3
  iterations: 20
  adversary_weight: null  # lambda; null takes the preset's
  tune_surrogate: false   # search the Feeder's C and gamma in every iteration, which is slow
  seed: 0
  # For released and paper_text only: the score that they regress, and the columns that give the
  # outcome away, which they take as inputs although the dataset ignores them.
  risk_score: {column: decile_score, high_above: 4, leaked: [is_recid]}

mitigation:
  # The adversary's learning_rate is 0.01 unless given. On many rows, that collapses at a high lambda.
  cases: [{dataset: own, attributes: [gender, region]}]
  adversary_weights: [0.1, 0.3, 1, 3, 5, 10, 30]  # lambda
  parity_bounds: [0.01]  # for Fairlearn's ExponentiatedGradient
  repeats: 5
  iterations: 20
  schedule: {epochs: 30, batch_size: 128, attack_points: 10}
  seed: 0
  paper_text: null  # one run of the printed settings; null leaves it out

datasets:
  own:
    file: loans.csv  # CSV or TSV (compressed too), xlsx, xls or Parquet
    read: {sheet: null, encoding: null, separator: null, decimal: null}  # null: worked out from the file
    target: repaid
    positive: 'yes'  # the target's positive label
    protected:  # rows of any other class are left out; a number takes bands: [25, 45] instead
      - {column: gender, classes: [F, M]}
      - {column: region, classes: [north, south, west]}
    categorical: []  # numbers that are codes; columns of text need no mention
    ignore: [score]  # columns not to learn from, such as any that give the target away
    missing_values: []  # labels that stand for no value, besides a blank
    missing: impute  # for predictors: impute (median, or a new category), drop (the row) or refuse
