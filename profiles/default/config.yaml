# Snakemake applies this profile by itself.

# Without `code`, which reruns every script after a reinstall and misses edits to the library.
# The rules carry fingerprints of their own code instead.
rerun-triggers: [mtime, params, input, software-env]
rerun-incomplete: true
# One study finishes even if another cannot get its data.
keep-going: true
# The default scheduler solves an integer program for each job, which takes longer than most jobs.
scheduler: greedy
# A job's reason lists each of its files, which buries the progress. `--quiet host` brings it back.
quiet: [host, reason]
