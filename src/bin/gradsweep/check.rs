//! `check`.

use std::path::{Path, PathBuf};

use gradsweep::text::printable;
use gradsweep::{CheckReport, Error, Options, Plan, Result, Sweep, Verdict};

use crate::args::Check;
use crate::console::Console;
use crate::exit::Exit;
use crate::output::{print, tell};

/// Of one check's failures, the log shows so many.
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
    let mut exit = Exit::Done;
    let mut report = CheckReport::default();
    for (file, is_found) in &files {
        let out = args
            .out
            .as_ref()
            .map(|out| if is_several { out.join(file.file_stem().unwrap_or_default()) } else { out.clone() });
        let name = file.display().to_string();
        let verdicts = judge(args, console, file, *is_found, out);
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
        report.add(&name, verdicts);
    }
    if let Some(path) = &args.junit {
        report.write_junit(path).or_else(unless_unread)?;
    }
    if let Some(path) = &args.markdown {
        report.write_markdown(path).or_else(unless_unread)?;
    }
    let _ = print(&report.summary());
    if report.passed() + report.failed() == 0 {
        return Err(Error::invalid("no file has anything to check", "add a [[check]] or a [baseline]"));
    }
    Ok(exit.max(if report.failed() > 0 { Exit::CheckFailed } else { Exit::Done }))
}

/// A closed pipe would end the command with exit code 0, however the checks went.
fn unless_unread(error: Error) -> Result<()> {
    if Exit::of(&error) == Exit::Done { Ok(()) } else { Err(error) }
}

fn judge(args: &Check, console: &Console, file: &Path, is_found: bool, out: Option<PathBuf>) -> Result<Vec<Verdict>> {
    let experiment = args.overrides.load(file)?;
    if is_found && !experiment.has_gate() {
        return Ok(Vec::new());
    }
    let options = Options { out, ..console.options.clone() };
    let plan = Plan::new(experiment)?;
    if args.update {
        console.watch(|on_event| Sweep::update_baseline(plan, &options, on_event))
    } else {
        console.watch(|on_event| Sweep::check(plan, &options, on_event))
    }
}

fn describe(verdict: &Verdict) -> String {
    let Verdict { name, place, source, summary, failures, notices, .. } = verdict;
    let mut lines = vec![format!("{}  {place}: {name} ({summary})", if verdict.passed() { "ok  " } else { "FAIL" })];
    lines.extend(failures.iter().take(LOGGED_FAILURES).map(|failure| format!("      {failure}")));
    if failures.len() > LOGGED_FAILURES {
        lines.push(format!("      ... and {} more", failures.len() - LOGGED_FAILURES));
    }
    if let Some(source) = source
        && !verdict.passed()
    {
        lines.push(format!("      source: {source}"));
    }
    lines.extend(notices.iter().map(|notice| format!("      notice: {notice}")));
    lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n")
}
