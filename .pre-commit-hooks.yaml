# This runs the plugcheck on your PATH, which the wheel and `cmake --install` both provide.
- id: plugcheck
  name: plugcheck
  description: Checks lazyplug manifests for mistakes, missing dependencies and cycles.
  entry: plugcheck check
  language: system
  # A changed or deleted manifest can break others, so whole directories are checked at every commit.
  args: [manifests]
  pass_filenames: false
  always_run: true
