# Any file may be a chart's or hold values, and a deleted file counts too, so both hooks always run.
- id: helm-inflator-build
  name: write the rendered tree
  description: Brings the tree up to date. Give the source and the tree in args, as for `helm-inflator build`.
  language: golang
  entry: helm-inflator build
  args: [., -o, rendered]
  pass_filenames: false
  always_run: true
- id: helm-inflator-check
  name: check the rendered tree
  description: Fails, and lists the files, if the tree is out of date. It takes the same args.
  language: golang
  entry: helm-inflator build --check
  args: [., -o, rendered]
  pass_filenames: false
  always_run: true
