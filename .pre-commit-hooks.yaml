# pre-commit would compile this repository for a hook in `language: python`, so the hook runs an installed cuwidth.
- id: cuwidth
  name: cuwidth
  description: Finds 32/64-bit width faults in CUDA and Triton kernels. Install cuwidth's wheel first.
  language: system
  entry: cuwidth check
  args: [.]
  # A changed file only starts the check. If it were passed, a Python script would be run and a header refused.
  pass_filenames: false
  files: (?i)(\.(cu|cuh|h|hh|hpp|hxx|inl|c|cc|cpp|cxx|ptx|py)|(^|/)cuwidth[^/]*\.json)$
