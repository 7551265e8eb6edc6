"""The studies that the workflow runs, one per package. docs/code.md explains how to add one."""
