# Do the first paper's findings hold for three protected attributes as for two?
#   skewcast run comparison --configfile workflow/configs/several_attributes.yaml --cores 2
# The answer is in docs/comparison.md.

# A class that the grid removes counts as an empty group in every case, so that they can be compared.
imbalance:
  scoring: {empty_groups: in_data}

comparison:
  cases:
    - name: credit_two
      changes: {dataset: credit_with_age}
    - name: credit_three
      changes: {dataset: credit_with_age, further_attributes: [age]}
    - name: adult_two
      changes: {dataset: adult, distribution_attribute: race}
    - name: adult_three
      changes: {dataset: adult, distribution_attribute: race, further_attributes: [age]}

datasets:
  # Age is protected in both of its cases, so that their classifiers have the same predictors.
  credit_with_age:
    bundled: credit
    target: default payment next month
    positive: 1
    protected:
      - {name: sex, column: SEX, classes: {male: 1, female: 2}}
      - name: education
        column: EDUCATION
        classes: {graduate school: 1, university: 2, high school: 3, others: 4}
      - {name: age, column: AGE, bands: [30, 50]}
    categorical: [MARRIAGE]
    ignore: [ID]
