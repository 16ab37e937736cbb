# What `protect` holds by default. A pattern without a slash matches a file or folder at any depth.
tests: [
  test, tests, __tests__, spec, specs, e2e, testdata, __snapshots__, __mocks__,
  "test_*", "test-*", "test.*", "tests.*", "*_test.*", "*_tests.*", "*-test.*", "*.test.*", "*.spec.*",
  "*_spec.*", "*Test.*", "*Tests.*", "*.snap", "*.feature", "*.bats",
]
runners: [
  conftest.py, pytest.ini, .pytest.ini, pytest.toml, .pytest.toml, pyproject.toml, setup.cfg, tox.ini, tox.toml,
  noxfile.py, .coveragerc, sitecustomize.py, usercustomize.py, "*.pth", entry_points.txt, uv.toml,
  ruff.toml, .ruff.toml, mypy.ini, .mypy.ini, .flake8, .pylintrc, pyrightconfig.json, .pre-commit-config.yaml,
  package.json, .npmrc, ".yarnrc*", pnpm-workspace.yaml, bunfig.toml, "deno.json*", turbo.json, "tsconfig*.json",
  "jest.*", "vitest.*", "vite.config.*", "setupTests.*", ".mocharc*", "karma.conf.*", "ava.config.*",
  "playwright.config.*", "cypress.config.*", ".babelrc*", "babel.config.*", ".nycrc*", ".eslint*", "eslint.config.*",
  Makefile, makefile, GNUmakefile, justfile, Justfile, "Taskfile.y*ml", CMakeLists.txt,
  Cargo.toml, .cargo, nextest.toml, Rakefile, .rspec, spec_helper.rb, "phpunit.xml*", pom.xml, "build.gradle*",
  .venv, venv, node_modules,
]
# A new top-level Python module of one of these names, or of the standard library's, would replace the runner's own.
modules: [pytest, _pytest, pluggy, iniconfig, packaging, py, coverage, tox, nox, mypy, ruff]
