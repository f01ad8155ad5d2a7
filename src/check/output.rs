//! Verdicts as JUnit XML and as Markdown.

use std::collections::HashMap;
use std::path::Path;

use indexmap::IndexSet;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::verdict::Verdict;
use crate::error::{Error, Result};
use crate::store::{append_to_file, write_file};

/// How many failures and notices a format lists.
#[derive(Clone, Copy)]
struct Room {
    /// Of each list.
    lines: usize,
    /// Before escaping.
    bytes: usize,
}

/// GitLab reads a report of up to 30 MB.
const JUNIT: Room = Room { lines: 1000, bytes: 2_000_000 };
/// GitHub shows a summary of up to 1 MiB.
const MARKDOWN: Room = Room { lines: 50, bytes: 200_000 };

impl Room {
    /// The first of `lines`, and a count of the rest.
    fn excerpt(self, lines: &[String]) -> Vec<String> {
        let (mut shown, mut left) = (Vec::new(), self.bytes);
        for line in lines.iter().take(self.lines) {
            if line.len() > left {
                if shown.is_empty() {
                    shown.push(format!("{}...", &line[..line.floor_char_boundary(left)]));
                }
                break;
            }
            left -= line.len();
            shown.push(line.clone());
        }
        if shown.len() < lines.len() {
            shown.push(format!("and {} more", lines.len() - shown.len()));
        }
        shown
    }
}

/// What became of one experiment.
#[derive(Clone, Debug)]
enum Suite {
    Judged(Vec<Verdict>),
    /// It has nothing to check.
    Skipped,
    /// Why it could not be judged.
    Broken(String),
}

/// The verdicts of some experiments, for a CI system to show. It needs the feature `report`.
#[derive(Clone, Debug, Default)]
pub struct CheckReport {
    suites: Vec<(String, Suite)>,
}

impl CheckReport {
    /// Adds what [`Sweep::check`](crate::Sweep::check) gave for an experiment. With no verdicts it counts as skipped.
    pub fn add(&mut self, experiment: &str, verdicts: Result<Vec<Verdict>>) {
        let suite = match verdicts {
            Ok(verdicts) if verdicts.is_empty() => Suite::Skipped,
            Ok(verdicts) => Suite::Judged(verdicts),
            Err(error) => Suite::Broken(error.to_string()),
        };
        self.suites.push((experiment.into(), suite));
    }

    fn verdicts(&self) -> impl Iterator<Item = &Verdict> {
        self.suites.iter().flat_map(|(_, suite)| if let Suite::Judged(verdicts) = suite { &verdicts[..] } else { &[] })
    }

    /// An even share of `room` for each list of failures or notices.
    fn share_of(&self, room: Room) -> Room {
        let lists = self.verdicts().flat_map(|verdict| [&verdict.failures, &verdict.notices]);
        Room { bytes: room.bytes / lists.filter(|list| !list.is_empty()).count().max(1), ..room }
    }

    /// How many verdicts passed.
    pub fn passed(&self) -> usize {
        self.verdicts().filter(|verdict| verdict.passed()).count()
    }

    /// How many verdicts failed. An experiment that could not be judged counts as one.
    pub fn failed(&self) -> usize {
        let broken = self.suites.iter().filter(|(_, suite)| matches!(suite, Suite::Broken(_))).count();
        self.verdicts().count() - self.passed() + broken
    }

    /// Such as "7 passed, 1 failed, 2 skipped".
    pub fn summary(&self) -> String {
        let judged = format!("{} passed, {} failed", self.passed(), self.failed());
        match self.suites.iter().filter(|(_, suite)| matches!(suite, Suite::Skipped)).count() {
            0 => judged,
            skipped => format!("{judged}, {skipped} skipped"),
        }
    }

    /// A test suite for each experiment, and a test case for each verdict.
    pub fn write_junit(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let mut report = quick_junit::Report::new("gradsweep");
        let room = self.share_of(JUNIT);
        report.add_test_suites(self.suites.iter().map(|(name, suite)| test_suite(name, suite, room)));
        let xml = report.to_string().map_err(std::io::Error::other).map_err(Error::io("write", path))?;
        write_file(path, xml)
    }

    /// A table of all verdicts, then the failures and notices. The file of `$GITHUB_STEP_SUMMARY` is appended to.
    pub fn write_markdown(&self, path: impl AsRef<Path>) -> Result<()> {
        let mut text = format!("## gradsweep: {}\n\n", self.summary());
        text += "| Result | Experiment | Check | Found |\n|---|---|---|---|\n";
        text.extend(self.suites.iter().map(|(name, suite)| markdown_rows(name, suite)));
        let (path, room) = (path.as_ref(), self.share_of(MARKDOWN));
        text.extend(self.verdicts().map(|verdict| markdown_details(verdict, room)));
        // Blank lines part it from what other commands write there.
        if is_job_summary(path) { append_to_file(path, format!("\n{text}\n")) } else { write_file(path, text) }
    }
}

fn is_job_summary(path: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    std::env::var_os("GITHUB_STEP_SUMMARY").is_some_and(|summary| real(summary.as_ref()) == real(path))
}

fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}

fn test_suite(name: &str, suite: &Suite, room: Room) -> TestSuite {
    let cases = match suite {
        Suite::Judged(verdicts) => {
            let named = verdicts.iter().zip(distinct_names(verdicts));
            named.map(|(verdict, name)| test_case(name, verdict, room)).collect()
        }
        Suite::Skipped => vec![TestCase::new("nothing to check", TestCaseStatus::skipped())],
        Suite::Broken(error) => vec![TestCase::new("the experiment", non_success(NonSuccessKind::Error, error))],
    };
    let mut suite = TestSuite::new(name);
    for mut case in cases {
        case.set_classname(name);
        suite.add_test_case(case);
    }
    suite
}

/// CI systems take test cases of one name for one test, and show only one result.
fn distinct_names(verdicts: &[Verdict]) -> Vec<String> {
    let (mut names, mut counts) = (IndexSet::new(), HashMap::new());
    for verdict in verdicts {
        let mut name = verdict.name.clone();
        while !names.insert(name) {
            let count = counts.entry(&verdict.name).and_modify(|count| *count += 1).or_insert(2);
            name = format!("{} ({count})", verdict.name);
        }
    }
    names.into_iter().collect()
}

fn test_case(name: String, verdict: &Verdict, room: Room) -> TestCase {
    let status = if verdict.passed() {
        TestCaseStatus::success()
    } else {
        non_success(NonSuccessKind::Failure, &room.excerpt(&verdict.failures).join("\n"))
    };
    let mut lines = vec![verdict.place.clone(), verdict.summary.clone()];
    lines.extend(room.excerpt(&verdict.notices));
    let mut case = TestCase::new(name, status);
    case.set_system_out(lines.join("\n"));
    case
}

fn non_success(kind: NonSuccessKind, text: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(kind);
    status.set_message(first_line(text)).set_description(text);
    status
}

/// Text that Markdown shows as it is, on one line.
fn literal(text: &str) -> String {
    let escaped = |letter: char| match letter {
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        '&' => "&amp;".into(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' | '!' | '@' => format!("\\{letter}"),
        _ if letter.is_control() => " ".into(),
        _ => letter.to_string(),
    };
    text.chars().map(escaped).collect()
}

fn markdown_rows(name: &str, suite: &Suite) -> String {
    let row = |result: &str, check: &str, found: &str| {
        format!("| {result} | {} | {} | {} |\n", literal(name), literal(check), literal(found))
    };
    let of_verdict =
        |verdict: &Verdict| row(if verdict.passed() { "pass" } else { "**fail**" }, &verdict.name, &verdict.summary);
    match suite {
        Suite::Judged(verdicts) => verdicts.iter().map(of_verdict).collect(),
        Suite::Skipped => row("skipped", "nothing to check", ""),
        Suite::Broken(error) => row("**error**", "", first_line(error)),
    }
}

fn markdown_details(verdict: &Verdict, room: Room) -> String {
    let Verdict { name, place, failures, notices, .. } = verdict;
    if failures.is_empty() && notices.is_empty() {
        return String::new();
    }
    let mut text = format!("\n### {}: {}\n\n", literal(place), literal(name));
    for line in room.excerpt(failures).iter().chain(&room.excerpt(notices)) {
        text += &format!("- {}\n", literal(line));
    }
    text
}
