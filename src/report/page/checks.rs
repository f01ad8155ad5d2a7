//! How each `[[check]]` came out.

use maud::{Markup, html};

use crate::check::Review;
use crate::report::analysis::Analysis;
use crate::report::wording::Judgement;
use crate::text::grouped;

const MOST_ROWS: usize = 50;
const LONGEST_FAILURE: usize = 300;

pub fn checks(analysis: &Analysis) -> Markup {
    let reviews = &analysis.reviews;
    if reviews.is_empty() {
        return Markup::default();
    }
    let count = |judgement| reviews.iter().filter(|review| Judgement::of(review) == judgement).count();
    let mut rows: Vec<(usize, &Review)> = (1..).zip(reviews).collect();
    rows.sort_by_key(|(_, review)| Judgement::of(review));
    html! {
        h2 { "Checks" }
        p #verdicts .warning[count(Judgement::Fails) > 0] {
            (grouped(count(Judgement::Passes))) " passed, " (grouped(count(Judgement::Fails))) " failed"
            @if count(Judgement::NotJudged) > 0 {
                ", " (grouped(count(Judgement::NotJudged))) " not judged here. " code { "gradsweep check" } " judges all"
            }
            "."
            @if analysis.results.plan.experiment.baseline.is_some() { " The baseline is not compared here." }
        }
        div.scroll tabindex="0" { table #checks {
            thead { tr { @for heading in ["check", "result", "name", "judged at epoch", "found"] { th { (heading) } } } }
            tbody { @for (number, review) in rows.iter().take(MOST_ROWS) {
                tr.fails[Judgement::of(review) == Judgement::Fails] {
                    td { (number) }
                    td { (Judgement::of(review)) }
                    td.words { (review.name) }
                    td { (epochs(review)) }
                    td.words { (findings(review)) }
                }
            } }
        } }
        @if rows.len() > MOST_ROWS { p.note { "The first " (MOST_ROWS) ", failures first." } }
    }
}

fn epochs(review: &Review) -> String {
    let all = || review.epochs.values().flatten().map(|&epoch| epoch as usize);
    match all().min().zip(all().max()).filter(|_| review.verdict.is_ok()) {
        Some((first, last)) if first == last => grouped(first),
        Some((first, last)) => format!("{} to {}", grouped(first), grouped(last)),
        None => String::new(),
    }
}

fn findings(review: &Review) -> String {
    let verdict = match &review.verdict {
        Ok(verdict) => verdict,
        Err(why) => return why.clone(),
    };
    let Some(failure) = verdict.failures.first() else { return verdict.summary.clone() };
    let mut words = failure[..failure.floor_char_boundary(LONGEST_FAILURE)].to_string();
    if failure.len() > LONGEST_FAILURE {
        words += " …";
    }
    if verdict.failures.len() > 1 {
        words += &format!(" (and {} more)", grouped(verdict.failures.len() - 1));
    }
    words
}
