# Labels and models may be deleted, or lie outside the repository, so no file pattern can tell when to run the first three.
# `verbose` shows their notices, which pre-commit hides for a hook that passes.
- id: yolo-anchors
  name: YOLO anchors fit the labels
  description: Fails when anchors have gone stale. Reads yolo-cfgtool.toml, or takes a config and --labels in `args`.
  entry: yolo-cfgtool check
  language: python
  always_run: true
  pass_filenames: false
  verbose: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"

- id: yolo-audit
  name: YOLO projects will train as they are meant
  description: Fails when the trainer would stop, or lose or misread something. Reads yolo-cfgtool.toml.
  entry: yolo-cfgtool audit
  language: python
  always_run: true
  pass_filenames: false
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"

- id: yolo-compare
  name: YOLO configs agree with their trained models
  description: Fails when a config or deployment setting differs from its model. Reads yolo-cfgtool.toml.
  entry: yolo-cfgtool compare
  language: python
  always_run: true
  pass_filenames: false
  verbose: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"

# `--quiet` drops the notice for each file that is no detector config; problems are still listed.
- id: yolo-lint
  name: YOLO configs are consistent
  description: Checks filters, masks, anchors and shapes in staged darknet cfg and YOLOv5 yaml files.
  entry: yolo-cfgtool lint --quiet
  language: python
  files: (?i)\.(cfg|ya?ml)$
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
