//! The manual's examples run, and it names every setting.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Outcome, Sandbox, project};

fn pages() -> Vec<(PathBuf, String)> {
    let paths = std::fs::read_dir(project("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .chain([project("README.md").into()]);
    paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

fn copy_folder(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy_folder(&entry.path(), &to.join(entry.file_name())),
            false => drop(std::fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

fn with_experiments() -> Sandbox {
    let sandbox = Sandbox::new();
    copy_folder(project("experiments").as_ref(), &sandbox.path("experiments"));
    sandbox
}

#[test]
fn toml_examples_plan() {
    let sandbox = with_experiments();
    for (_, page) in pages() {
        for block in blocks(&page, "toml") {
            let is_whole = block.contains("[data]") || block.contains("extends =");
            let base = if is_whole { "" } else { "extends = 'iris.toml'\n" };
            sandbox.write("experiments/example.toml", format!("{base}{block}"));
            let outcome = sandbox.gradsweep("plan experiments/example.toml");
            assert_eq!(outcome.code, Some(0), "{block}\n{}", outcome.stderr);
        }
    }
}

/// The lines below a command are the starts of lines that it prints.
#[test]
fn commands_run_and_print_what_is_shown() {
    for (_, page) in pages() {
        let sandbox = with_experiments();
        for example in blocks(&page, "console").flat_map(|block| block.strip_prefix("$ ").unwrap().split("\n$ ")) {
            let (line, shown) = example.split_once('\n').unwrap_or((example, ""));
            let outcome = match line.split_once(' ').unwrap() {
                ("gradsweep", arguments) => sandbox.gradsweep(arguments),
                (program, argument) => Outcome::of(Command::new(program).arg(argument).current_dir(sandbox.path(""))),
            };
            let outcome = outcome.exits(shown.contains(", 1 failed").into());
            for start in shown.lines() {
                assert!(
                    outcome.stdout.lines().any(|printed| printed.starts_with(start)),
                    "{line}: no {start:?} in\n{}",
                    outcome.stdout
                );
            }
        }
    }
}

#[test]
fn every_setting_and_command_is_in_the_reference() {
    let sandbox = Sandbox::new();
    let schema: serde_json::Value = serde_json::from_str(&sandbox.ok("schema").stdout).unwrap();
    let properties = &schema["properties"];
    let tables = [
        ("data", &properties["data"]),
        ("experiments", &properties["model"]),
        ("experiments", &properties["train"]),
        ("experiments", &properties["output"]),
        ("search", &properties["search"]),
        ("ci", &properties["check"]["anyOf"][0]["items"]),
        ("ci", &properties["baseline"]["anyOf"][0]),
    ];
    let read = |page: &str| std::fs::read_to_string(project(&format!("docs/{page}.md"))).unwrap();
    for (page, table) in tables {
        for key in table["properties"].as_object().unwrap().keys() {
            assert!(read(page).contains(&format!("`{key}`")), "docs/{page}.md lacks `{key}`");
        }
    }
    let help = sandbox.ok("--help").stdout;
    let commands = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty())
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next().filter(|word| !word.is_empty()));
    let missing: Vec<_> = commands.filter(|command| !read("commands").contains(&format!("| `{command}"))).collect();
    assert_eq!(missing, ["help"]);
}

#[test]
fn links_lead_to_files() {
    for (path, page) in pages() {
        for target in page
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split([')', '#']).next())
            .filter(|target| !target.contains("://"))
        {
            assert!(path.with_file_name(target).exists() || target.is_empty(), "{}: {target}", path.display());
        }
    }
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

/// Code takes a setting by its declaration, so only messages and comments can misspell one.
#[test]
fn sources_declare_each_setting_once_and_mention_no_other() {
    let schema: serde_json::Value = serde_json::from_str(&Sandbox::new().ok("schema").stdout).unwrap();
    let keys: Vec<&String> = schema["properties"].as_object().unwrap().keys().filter(|key| key.contains('.')).collect();
    let mut code = String::new();
    for path in sources(project("src").as_ref())
        .iter()
        .filter(|path| path.extension().is_some_and(|end| end == "rs") && !path.ends_with("tests.rs"))
    {
        let text = std::fs::read_to_string(path).unwrap();
        let lines = text.lines().take_while(|line| *line != "#[cfg(test)]").filter(|line| !line.starts_with("//!"));
        code.extend(lines.flat_map(|line| [line, "\n"]));
    }
    for key in &keys {
        assert_eq!(code.matches(&format!("\"{key}\"")).count(), 1, "{key}");
    }
    for section in ["data", "model", "train", "search", "output"] {
        for rest in code.split(&format!("`{section}.")).skip(1) {
            let name: String = rest.chars().take_while(|letter| letter.is_alphanumeric() || *letter == '_').collect();
            assert!(name.is_empty() || keys.contains(&&format!("{section}.{name}")), "`{section}.{name}`");
        }
    }
}
