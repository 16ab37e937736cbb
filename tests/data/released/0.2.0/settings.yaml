format_version: 1
preset: kael
matrix: balanced
roles:
  fast: [{provider: lab, model: "small-*", config: {reasoning_effort: low}}, base]
delegation:
  default_profile: boxed
  profiles:
    boxed: {toolsets: [file, terminal], terminal: {backend: docker, image: "python:3.12", cwd: /workspace}}
polybrain:
  models: {verifier: careful}
  settings: {max_parallel: 2}
sources: {block_domains: [example.org]}
