//! Picks what to draw of too many things.

/// At most `most` of `items`, evenly spaced, with the first and the last.
pub fn evenly_spaced<T: Copy>(items: &[T], most: usize) -> Vec<T> {
    if items.len() <= most {
        return items.into();
    }
    (0..most).map(|place| items[place * (items.len() - 1) / (most - 1).max(1)]).collect()
}
