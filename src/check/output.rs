//! Verdicts as JUnit XML and as Markdown.

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::Verdict;

/// A job summary has a size limit, and nobody reads further.
const MARKDOWN_LINES: usize = 50;

/// One experiment file.
pub struct Suite {
    pub name: String,
    /// Empty if it has nothing to check. The error is why it could not be judged.
    pub verdicts: Result<Vec<Verdict>, String>,
}

pub fn junit(suites: &[Suite]) -> std::io::Result<String> {
    let mut report = Report::new("gradsweep");
    for Suite { name, verdicts } in suites {
        let case = |case: &str, status| {
            let mut case = TestCase::new(case, status);
            case.set_classname(name);
            case
        };
        let trouble = |kind, text: &str| {
            let mut status = TestCaseStatus::non_success(kind);
            status.set_message(text.lines().next().unwrap_or_default()).set_description(text);
            status
        };
        let of_verdict = |verdict: &Verdict| {
            let status = if verdict.passed() {
                TestCaseStatus::success()
            } else {
                trouble(NonSuccessKind::Failure, &verdict.failures.join("\n"))
            };
            let mut case = case(&verdict.name, status);
            case.set_system_out(
                [&verdict.place, &verdict.summary]
                    .into_iter()
                    .chain(&verdict.notices)
                    .cloned()
                    .collect::<Vec<_>>()
                    .join("\n"),
            );
            case
        };
        let mut suite = TestSuite::new(name);
        suite.add_test_cases(match verdicts {
            Err(error) => vec![case("the experiment", trouble(NonSuccessKind::Error, error))],
            Ok(verdicts) if verdicts.is_empty() => vec![case("nothing to check", TestCaseStatus::skipped())],
            Ok(verdicts) => verdicts.iter().map(of_verdict).collect(),
        });
        report.add_test_suite(suite);
    }
    report.to_string().map_err(std::io::Error::other)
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

pub fn markdown(suites: &[Suite], closing: &str) -> String {
    let (mut table, mut details) =
        (String::from("| Result | Experiment | Check | Found |\n|---|---|---|---|\n"), String::new());
    for Suite { name, verdicts } in suites {
        let mut row = |result: &str, check: &str, found: &str| {
            table += &format!("| {result} | {} | {} | {} |\n", literal(name), literal(check), literal(found))
        };
        match verdicts {
            Err(error) => row("**error**", "", error.lines().next().unwrap_or_default()),
            Ok(verdicts) if verdicts.is_empty() => row("skipped", "nothing to check", ""),
            Ok(verdicts) => verdicts.iter().for_each(|verdict| {
                row(if verdict.passed() { "pass" } else { "**fail**" }, &verdict.name, &verdict.summary)
            }),
        }
        for verdict in verdicts.iter().flatten().filter(|verdict| !verdict.passed() || !verdict.notices.is_empty()) {
            details += &format!("\n### {}: {}\n\n", literal(&verdict.place), literal(&verdict.name));
            details.extend(
                verdict
                    .failures
                    .iter()
                    .take(MARKDOWN_LINES)
                    .chain(verdict.notices.iter().take(MARKDOWN_LINES))
                    .map(|line| format!("- {}\n", literal(line))),
            );
            if verdict.failures.len() > MARKDOWN_LINES {
                details +=
                    &format!("- and {} more failures, which --junit lists\n", verdict.failures.len() - MARKDOWN_LINES);
            }
        }
    }
    format!("## gradsweep: {closing}\n\n{table}{details}")
}
