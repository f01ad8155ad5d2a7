//! Formats the rows of big tables quickly and in parallel.

use std::io::{self, Write};

use rayon::prelude::*;

use crate::plan::{Config, Id, Plan};
use crate::setting::Value;
use crate::text::spreadsheet_safe;

pub(super) fn axis_labels(plan: &Plan) -> impl Iterator<Item = &str> {
    plan.experiment.axes().iter().map(|axis| axis.label.as_str())
}

/// Rows of CSV. Each cell is followed by a comma, and `end_row` turns the last into a line end.
#[derive(Default)]
pub struct Cells(pub Vec<u8>);

impl Cells {
    #[inline]
    pub fn plain(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.0.extend_from_slice(text.as_ref());
        self.0.push(b',');
        self
    }

    /// Text from a user.
    pub fn text(&mut self, text: &str) -> &mut Self {
        let text = spreadsheet_safe(text);
        let mut writer = csv_core::Writer::new();
        let start = self.0.len();
        self.0.resize(start + 2 * text.len() + 3, 0);
        let (_, _, field) = writer.field(text.as_bytes(), &mut self.0[start..]);
        let (_, delimiter) = writer.delimiter(&mut self.0[start + field..]);
        self.0.truncate(start + field + delimiter);
        self
    }

    #[inline]
    pub fn number(&mut self, number: f64) -> &mut Self {
        if number.is_nan() { self.plain("") } else { self.plain(zmij::Buffer::new().format(number)) }
    }

    #[inline]
    pub fn whole(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.plain(itoa::Buffer::new().format(number))
    }

    #[inline]
    pub fn id(&mut self, id: Id) -> &mut Self {
        self.plain(id.digits())
    }

    #[inline]
    pub fn value(&mut self, value: &Value) -> &mut Self {
        match value {
            Value::Number(number) if number.fract() != 0.0 => self.number(*number),
            Value::Number(_) => self.plain(value.to_string()),
            Value::Text(text) => self.text(text),
            _ => self.text(&value.label()),
        }
    }

    /// The first `axes` values of a configuration.
    #[inline]
    pub fn axes(&mut self, config: Config, axes: usize) -> &mut Self {
        (0..axes).fold(self, |cells, axis| cells.value(config.value(axis)))
    }

    pub fn headings(&mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> &mut Self {
        names.into_iter().fold(self, |cells, name| cells.text(name.as_ref()))
    }

    #[inline]
    pub fn end_row(&mut self) {
        self.0.pop();
        self.0.push(b'\n');
    }
}

/// Writes what `format` makes of `0..count`, in order, giving it `block` items at a time on all threads.
pub fn write_blocks(
    out: &mut dyn Write,
    count: usize,
    block: usize,
    format: impl Fn(&mut Cells, std::ops::Range<usize>) -> io::Result<()> + Sync,
) -> io::Result<()> {
    let wave = 4 * rayon::current_num_threads();
    let (mut ready, mut next): (Vec<Cells>, Vec<Cells>) = Default::default();
    // Each wave is written while the next is formatted; the last round only writes.
    for first in (0..count + wave * block).step_by(wave * block) {
        next.resize_with(count.saturating_sub(first).div_ceil(block).min(wave), Cells::default);
        let mut formatted = Ok(());
        let written = rayon::in_place_scope(|scope| {
            scope.spawn(|_| {
                formatted = next.par_iter_mut().enumerate().try_for_each(|(place, cells)| {
                    cells.0.clear();
                    format(cells, first + place * block..count.min(first + (place + 1) * block))
                });
            });
            ready.iter().try_for_each(|cells| out.write_all(&cells.0))
        });
        written.and(formatted)?;
        std::mem::swap(&mut ready, &mut next);
    }
    Ok(())
}
