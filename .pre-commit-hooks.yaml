- id: kubestow
  name: kubestow check
  description: Finds placement rules that will not do what their author meant. It needs kubestow on the PATH.
  language: system
  entry: kubestow check
  # A finding may rest on several files, so the hook reads a whole folder. Name yours in `args`.
  args: [-f, manifests]
  pass_filenames: false
  files: \.(ya?ml|json)$
