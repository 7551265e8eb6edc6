# Snakemake applies this profile automatically.

# The trigger `code` is left out. It would rerun every script after a reinstall, and it
# misses edits to the library. The rules carry fingerprints of their own code instead.
rerun-triggers: [mtime, params, input, software-env]
rerun-incomplete: true
# Let one study finish even if another cannot get its data.
keep-going: true
# The default scheduler solves an integer program for each job, which takes longer than most jobs.
scheduler: greedy
# The reason that Snakemake prints for a job lists all its files, which buries the progress.
# To see the reasons, pass `--quiet host`.
quiet: [host, reason]
