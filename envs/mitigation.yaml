# For the repeats of `mitigation` and `alternatives`, the only ones that import Fairlearn.
channels:
  - conda-forge
dependencies:
  - python>=3.11
  - chardet>=7.4
  - joblib>=1.3
  - numba>=0.61
  - numpy>=2.1
  - pandas>=2.2
  - pip>=23
  - pyarrow>=18
  - python-calamine>=0.4
  - pyyaml>=6
  - rich>=13.9
  - scikit-learn>=1.6
  - scipy>=1.14
  - threadpoolctl>=3.1
  - pip:
      - fairlearn>=0.12  # not every mirror of conda-forge carries it
