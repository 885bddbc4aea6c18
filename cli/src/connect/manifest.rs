//! The `setup` and `check` commands that a repository's manifest suggests.

use std::fs;
use std::path::Path;

use serde_json::Value;

#[derive(Debug, Default)]
pub struct ProjectCommands {
    pub setup: Option<String>,
    pub check: Option<String>,
}

/// A file that marks a kind of project, then its `setup` and its `check`. The first that exists counts.
const PROJECTS: [(&str, &str, &str); 14] = [
    ("Cargo.toml", "", "cargo test"),
    ("go.mod", "", "go test ./..."),
    ("uv.lock", "uv sync", "uv run pytest"),
    ("poetry.lock", "poetry install", "poetry run pytest"),
    ("pyproject.toml", "", "python3 -m pytest"),
    ("pytest.ini", "", "python3 -m pytest"),
    ("Gemfile", "bundle install", "bundle exec rake"),
    ("mix.exs", "mix deps.get", "mix test"),
    ("gradlew", "", "./gradlew test"),
    ("mvnw", "", "./mvnw test"),
    ("pom.xml", "", "mvn test"),
    ("Package.swift", "", "swift test"),
    ("deno.json", "", "deno test"),
    ("composer.json", "composer install", "composer test"),
];

/// A lockfile, then the package manager that wrote it and how that installs exactly what is locked.
const NODE_MANAGERS: [(&str, &str, &str); 5] = [
    ("pnpm-lock.yaml", "pnpm", "pnpm install --frozen-lockfile"),
    ("yarn.lock", "yarn", "yarn install --frozen-lockfile"),
    ("bun.lock", "bun run", "bun install --frozen-lockfile"),
    ("bun.lockb", "bun run", "bun install --frozen-lockfile"),
    ("package-lock.json", "npm", "npm ci"),
];

pub fn suggest(repository: &Path) -> ProjectCommands {
    let given = |command: &str| Some(command.to_owned()).filter(|command| !command.is_empty());
    let project = PROJECTS.iter().find(|(file, ..)| repository.join(file).is_file());
    let project = project.map(|(_, setup, check)| ProjectCommands { setup: given(setup), check: given(check) });
    let found = project.or_else(|| node(repository)).unwrap_or_default();
    // A project's own test target knows better than a convention.
    let has_test_target = |file: &str| {
        fs::read_to_string(repository.join(file)).is_ok_and(|text| text.lines().any(|line| line.starts_with("test:")))
    };
    let own =
        [("justfile", "just test"), ("Makefile", "make test")].into_iter().find(|(file, _)| has_test_target(file));
    ProjectCommands { check: own.and_then(|(_, check)| given(check)).or(found.check), ..found }
}

fn node(repository: &Path) -> Option<ProjectCommands> {
    let text = fs::read_to_string(repository.join("package.json")).ok()?;
    let manifest: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
    let locked = NODE_MANAGERS.into_iter().find(|(lockfile, ..)| repository.join(lockfile).is_file());
    let (_, manager, install) = locked.unwrap_or(("", "npm", "npm install --no-package-lock"));
    // `npm init` writes a test script that only fails.
    let test = manifest["scripts"]["test"].as_str().filter(|script| !script.contains("no test specified"));
    Some(ProjectCommands { setup: Some(install.to_owned()), check: test.map(|_| format!("{manager} test")) })
}
