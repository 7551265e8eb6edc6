"""The studies that the workflow runs, one in each folder. docs/code.md says how to add one."""
