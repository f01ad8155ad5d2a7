//! Verdicts as JUnit XML and as Markdown.

use std::path::Path;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::verdict::Verdict;
use crate::error::{Error, Result};
use crate::store::write_file;

/// A job summary has a size limit, and nobody reads further.
const MARKDOWN_LINES: usize = 50;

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
        report.add_test_suites(self.suites.iter().map(|(name, suite)| test_suite(name, suite)));
        let xml = report.to_string().map_err(std::io::Error::other).map_err(Error::io("write", path))?;
        write_file(path, xml)
    }

    /// A table of all verdicts, then the failures and notices.
    pub fn write_markdown(&self, path: impl AsRef<Path>) -> Result<()> {
        let mut text = format!("## gradsweep: {}\n\n", self.summary());
        text += "| Result | Experiment | Check | Found |\n|---|---|---|---|\n";
        text.extend(self.suites.iter().map(|(name, suite)| markdown_rows(name, suite)));
        text.extend(self.verdicts().map(markdown_details));
        write_file(path.as_ref(), text)
    }
}

fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}

fn test_suite(name: &str, suite: &Suite) -> TestSuite {
    let cases = match suite {
        Suite::Judged(verdicts) => verdicts.iter().map(test_case).collect(),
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

fn test_case(verdict: &Verdict) -> TestCase {
    let status = if verdict.passed() {
        TestCaseStatus::success()
    } else {
        non_success(NonSuccessKind::Failure, &verdict.failures.join("\n"))
    };
    let mut lines = vec![verdict.place.as_str(), &verdict.summary];
    lines.extend(verdict.notices.iter().map(String::as_str));
    let mut case = TestCase::new(&verdict.name, status);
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

fn markdown_details(verdict: &Verdict) -> String {
    let Verdict { name, place, failures, notices, .. } = verdict;
    if failures.is_empty() && notices.is_empty() {
        return String::new();
    }
    let mut text = format!("\n### {}: {}\n\n", literal(place), literal(name));
    for line in failures.iter().take(MARKDOWN_LINES).chain(notices.iter().take(MARKDOWN_LINES)) {
        text += &format!("- {}\n", literal(line));
    }
    if failures.len() > MARKDOWN_LINES {
        text += &format!("- and {} more failures, which --junit lists\n", failures.len() - MARKDOWN_LINES);
    }
    text
}
