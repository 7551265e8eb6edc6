# For `--sdm conda`: what the jobs import. A test keeps it in step with pyproject.toml.
channels:
  - conda-forge
dependencies:
  - python>=3.11
  - chardet>=7.4
  - imbalanced-learn>=0.14
  - jinja2>=3.1.6
  - joblib>=1.3
  - matplotlib-base>=3.10
  - numba>=0.61
  - numpy>=2.1
  - openpyxl>=3.1
  - pandas>=2.2
  - pip>=23
  - pyarrow>=18
  - pydantic>=2.10
  - python-calamine>=0.4
  - pyyaml>=6
  - rich>=13.9
  - scikit-learn>=1.6
  - scikit-misc>=0.5
  - scipy>=1.14
  - seaborn-base>=0.13.2
  - statsmodels>=0.14.4
  - threadpoolctl>=3.1
  - xlrd>=2.0.1
