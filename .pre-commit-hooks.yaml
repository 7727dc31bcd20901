# always_run, because pre-commit's list of staged files leaves out deletions.
- id: git_precommit_check
  name: rlsvet
  description: Refuse a commit that adds a leak. Builds rlsvet, which needs a C compiler.
  entry: rlsvet check --staged
  language: golang
  pass_filenames: false
  always_run: true

- id: git_precommit_check_system
  name: rlsvet
  description: Refuse a commit that adds a leak, with the rlsvet that is on PATH.
  entry: rlsvet check --staged
  language: system
  pass_filenames: false
  always_run: true

# Nothing is staged under "pre-commit run --all-files", so the hooks above would pass without looking.
- id: check_all
  name: rlsvet (whole project)
  description: Check the whole working tree. Builds rlsvet, which needs a C compiler.
  entry: rlsvet check
  language: golang
  pass_filenames: false
  always_run: true
