# Labels may be deleted, or lie outside the repository, so no file pattern can tell when to run this one.
# `verbose` shows its notices, which pre-commit hides for a hook that passes.
- id: yolo-anchors
  name: YOLO anchors fit the labels
  description: Fails when a config's anchors have gone stale. Give the config and --labels in `args`.
  entry: yolo-cfgtool check
  language: python
  always_run: true
  pass_filenames: false
  verbose: true

# `--quiet` drops the notice for each file that is no detector config; problems are still listed.
- id: yolo-lint
  name: YOLO configs are consistent
  description: Checks filters, masks, anchors and shapes in staged darknet cfg and YOLOv5 yaml files.
  entry: yolo-cfgtool lint --quiet
  language: python
  files: (?i)\.(cfg|ya?ml)$
