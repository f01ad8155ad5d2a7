//! Which spellings mean one category.

use std::cell::LazyCell;
use std::cmp::Reverse;

use foldhash::HashMap;

use super::category::{Category, category_positions};
use crate::data::table::spelling::{folded, may_be_missing};
use crate::text::{count, quote};

/// For each of `words`, which come with their counts, the commonest spelling of its value.
pub fn usual_spellings<'a>(words: &[(&'a str, usize)]) -> Vec<&'a str> {
    let keys: Vec<String> = words.iter().map(|(word, _)| folded(word)).collect();
    // A tie goes to the one without a full stop, then to lower case, and never by the order of the rows.
    let merit = |&(word, count): &(&'a str, usize)| (count, Reverse(word.len()), word);
    let mut usual = HashMap::default();
    for (key, word) in keys.iter().zip(words) {
        let best = usual.entry(key).or_insert(word);
        *best = std::cmp::max_by_key(*best, word, |word| merit(word));
    }
    keys.iter().map(|key| usual[key].0).collect()
}

/// What `007` and `7`, `1.50` and `1.5`, or `female` and `FEMALE` have in common.
#[derive(PartialEq, Eq, Hash)]
enum Likeness {
    Number(u64),
    Text(String),
}

fn likeness(category: &Category) -> Option<Likeness> {
    match (category, category.value()) {
        (_, Some(number)) => Some(Likeness::Number(number.to_bits())),
        (Category::Text(text), None) => Some(Likeness::Text(folded(text))),
        _ => None,
    }
}

/// Finds what a cell of a later file means among the `known` categories: itself, or else the only one like it.
pub fn known_category(known: &[Category]) -> impl Fn(&Category) -> Option<Category> {
    let position = category_positions(known);
    let alike = LazyCell::new(move || {
        let mut alike = HashMap::<_, Vec<_>>::default();
        known.iter().for_each(|category| alike.entry(likeness(category)).or_default().push(category));
        alike
    });
    move |category| {
        if position(category).is_some() {
            return Some(category.clone());
        }
        tick_or_blank(known, category).or_else(|| match alike.get(&Some(likeness(category)?))?.as_slice() {
            &[only] => Some(only.clone()),
            _ => None,
        })
    }
}

/// Where training had only `yes` and blanks, `true` is that `yes`, and `no` is the blank.
fn tick_or_blank(known: &[Category], category: &Category) -> Option<Category> {
    // Blanks sort last, so whatever follows one was not in training.
    let [tick, blank, ..] = known else { return None };
    let is_blank = *blank == Category::Missing || matches!(blank, Category::Text(text) if may_be_missing(text));
    match (tick.truth()?, category.truth()?) {
        (true, true) | (false, false) if is_blank => Some(tick.clone()),
        (true, false) if is_blank => Some(blank.clone()),
        _ => None,
    }
}

/// `pairs` are each spelling and what it is read as. "read `FEMALE` as `female`, and 1 more spelling likewise"
pub fn respelling_notice<T: PartialEq + std::fmt::Display>(pairs: impl Iterator<Item = (T, T)>) -> Option<String> {
    let mut changed = pairs.filter(|(written, read)| written != read);
    let (written, read) = changed.next()?;
    let first = format!("read {} as {}", quote(written), quote(read));
    Some(match changed.count() {
        0 => first,
        more => format!("{first}, and {} likewise", count(more, "more spelling")),
    })
}
