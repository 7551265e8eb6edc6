# `make docs` builds this site into site/. docs/tools/hooks.py adds the pages that are not in docs/.
site_name: skewcast
site_description: Fairness across intersecting protected groups
strict: true
use_directory_urls: false  # The pages then also open straight from the disk.
exclude_docs: tools/
hooks: [docs/tools/hooks.py]

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # The site loads nothing from other hosts.
  palette: {primary: indigo}
  features: [content.code.copy, navigation.sections, navigation.footer, search.highlight]

markdown_extensions:
  - admonition
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      # Headings get the anchors that GitHub gives them, so a link works in both places.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            extensions: [docs/tools/hooks.py:ImportedDocstrings]
            inherited_members: true
            filters: ["!^_"]
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_bases: false
            show_source: false
            separate_signature: true

nav:
  - Home: index.md
  - Tutorial:
      - First steps: tutorial.md
      - From Fairlearn or Aequitas: migrating.md
  - How-to guides:
      - Prepare a file: input.md
      - Choose a criterion: criteria.md
      - Forecast unfairness: forecast.md
      - Audit decisions: audit.md
      - Publish a summary: summary.md
      - Make decisions fairer: mitigation.md
      - Find a less discriminatory model: alternatives.md
      - Work from Python: api.md
      - Run a study: running.md
      - Use results in a paper: publishing.md
  - Studies:
      - Imbalance: imbalance.md
      - Noise and robustness: robustness.md
      - Cases and sweeps: comparison.md
      - Representation: representation.md
      - Ethical adversaries: adversarial.md
      - Mitigation methods: contest.md
  - Reference:
      - Python API: reference.md
      - Commands: commands.md
      - JSON fields: json.md
      - Config: config.md
      - Default config: defaults.md
      - Targets and outputs: outputs.md
      - Statistics: statistics.md
      - Performance: performance.md
      - Bundled data: data.md
      - Glossary: glossary.md
      - Changelog: changelog.md
      - Contributing: code.md
