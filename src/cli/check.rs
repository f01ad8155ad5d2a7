//! `check`.

use std::path::{Path, PathBuf};

use super::Exit;
use super::args::Check;
use super::console::{Console, print, tell};
use crate::check::{Suite, Verdict, junit, markdown};
use crate::error::{Error, Result};
use crate::plan::Plan;
use crate::store::write_file;
use crate::sweep::{Options, Sweep};
use crate::text::printable;

/// Of one check's failures, the log shows so many; JUnit has them all.
const LOGGED_FAILURES: usize = 200;

/// Each file, and whether it was found in a folder.
fn files(paths: &[PathBuf]) -> Result<Vec<(PathBuf, bool)>> {
    let mut files = Vec::new();
    for path in paths {
        let Ok(entries) = path.read_dir() else {
            files.push((path.clone(), false));
            continue;
        };
        let is_experiment = |path: &PathBuf| {
            path.is_file() && path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
        };
        let mut found: Vec<_> =
            entries.flatten().map(|entry| entry.path()).filter(is_experiment).map(|path| (path, true)).collect();
        if found.is_empty() {
            return Err(Error::invalid(
                format!("{} holds no .toml file", path.display()),
                "subfolders are not entered: name them too",
            ));
        }
        found.sort();
        files.extend(found);
    }
    Ok(files)
}

pub fn check(args: &Check, console: &Console) -> Result<Exit> {
    let files = files(&args.paths)?;
    let is_several = files.len() > 1 || files[0].1;
    console.catch_signals();
    let (mut exit, mut suites) = (Exit::Done, Vec::new());
    for (file, is_found) in &files {
        let out = args
            .out
            .as_ref()
            .map(|out| if is_several { out.join(file.file_stem().unwrap_or_default()) } else { out.clone() });
        let (name, verdicts) = (file.display().to_string(), judge(args, console, file, *is_found, out));
        console.progress.clear();
        // The exit code must say how the checks went, even if nobody reads the rest.
        let _ = match &verdicts {
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            Err(error) => {
                exit = exit.max(Exit::of(error));
                tell(&error.to_string());
                print(&format!("ERROR {}: could not be checked", printable(&name)))
            }
            Ok(verdicts) if verdicts.is_empty() => {
                print(&format!("skip  {}: skipped, it has no checks and no baseline", printable(&name)))
            }
            Ok(verdicts) => verdicts.iter().try_for_each(|verdict| print(&describe(verdict))),
        };
        suites.push(Suite { name, verdicts: verdicts.map_err(|error| error.to_string()) });
    }
    let verdicts = || suites.iter().flat_map(|suite| suite.verdicts.iter().flatten());
    let passed = verdicts().filter(|verdict| verdict.passed()).count();
    let failed = verdicts().count() - passed + suites.iter().filter(|suite| suite.verdicts.is_err()).count();
    let skipped = suites.iter().filter(|suite| suite.verdicts.as_ref().is_ok_and(Vec::is_empty)).count();
    let closing = format!(
        "{passed} passed, {failed} failed{}",
        if skipped > 0 { format!(", {skipped} skipped") } else { String::new() }
    );
    if let Some(path) = &args.junit {
        write_file(path, junit(&suites).map_err(Error::io("write", path))?)?;
    }
    if let Some(path) = &args.markdown {
        write_file(path, markdown(&suites, &closing))?;
    }
    let _ = print(&closing);
    if passed + failed == 0 {
        return Err(Error::invalid("no file has anything to check", "add a [[check]] or a [baseline]"));
    }
    Ok(exit.max(if failed > 0 { Exit::CheckFailed } else { Exit::Done }))
}

fn judge(args: &Check, console: &Console, file: &Path, is_found: bool, out: Option<PathBuf>) -> Result<Vec<Verdict>> {
    let experiment = args.overrides.load(file)?;
    if is_found && !experiment.has_gate() {
        return Ok(Vec::new());
    }
    let options = Options { out, ..console.options.clone() };
    Sweep::check_or_update(Plan::new(experiment)?, &options, args.update, |event| console.progress.hear(event))
}

fn describe(verdict: &Verdict) -> String {
    let Verdict { name, place, source, summary, failures, notices } = verdict;
    let mut lines = vec![format!("{}  {place}: {name} ({summary})", if verdict.passed() { "ok  " } else { "FAIL" })];
    lines.extend(failures.iter().take(LOGGED_FAILURES).map(|failure| format!("      {failure}")));
    lines.extend(
        (failures.len() > LOGGED_FAILURES)
            .then(|| format!("      ... and {} more, which --junit lists", failures.len() - LOGGED_FAILURES)),
    );
    lines.extend(source.iter().filter(|_| !verdict.passed()).map(|source| format!("      source: {source}")));
    lines.extend(notices.iter().map(|notice| format!("      notice: {notice}")));
    lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n")
}
