disk_mb: 10000 # not 10_000
label: "10_000"
notes: |
  limit: 10_000
