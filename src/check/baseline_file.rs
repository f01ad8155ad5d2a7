//! The baseline's CSV: a row for each configuration, in plan order.

use std::path::Path;

use indexmap::IndexMap;

use crate::config::Value;
use crate::data::decode;
use crate::store::Cells;
use crate::text::{number_text, spreadsheet_safe};

const DATA: &str = "data";

#[derive(Default)]
pub struct Figures {
    pub mean: f64,
    /// Each seed with its mean over the folds; only under `confidence`.
    pub by_seed: Vec<(u64, f64)>,
}

pub struct Row {
    pub diverged: u32,
    pub figures: Vec<Figures>,
    /// The start of the data's hash.
    pub data: String,
}

pub struct Table {
    pub axes: Vec<String>,
    pub are_cases: Vec<bool>,
    pub metrics: Vec<String>,
    /// By the values of the axes, as `cell_key` gives them.
    pub rows: IndexMap<Vec<String>, Row>,
}

/// The same for a value and for its cell, also after a spreadsheet has saved it as `1E-03` or `TRUE`.
/// A name is taken as it stands.
pub fn cell_key(text: &str, is_name: bool) -> String {
    let text = text.trim();
    match text.parse() {
        Ok(number) if !is_name => Value::Number(number).to_string(),
        _ if !is_name && (text == "TRUE" || text == "FALSE") => text.to_lowercase(),
        _ => text.strip_prefix('\'').filter(|rest| spreadsheet_safe(rest) == text).unwrap_or(text).into(),
    }
}

impl Table {
    pub fn to_csv(&self) -> Vec<u8> {
        let has_seeds = self.rows.values().flat_map(|row| &row.figures).any(|figures| !figures.by_seed.is_empty());
        let mut cells = Cells::default();
        cells
            .headings(&self.axes)
            .headings(self.metrics.iter().map(|metric| format!("{metric}_mean")))
            .headings(["diverged", DATA]);
        cells.headings(self.metrics.iter().filter(|_| has_seeds).map(|metric| format!("{metric}_by_seed"))).end_row();
        for (key, row) in &self.rows {
            cells
                .headings(key)
                .headings(row.figures.iter().map(|figures| number_text(figures.mean)))
                .whole(row.diverged)
                .text(&row.data);
            for figures in row.figures.iter().filter(|_| has_seeds) {
                cells.text(
                    &figures
                        .by_seed
                        .iter()
                        .map(|(seed, value)| format!("{seed}={}", number_text(*value)))
                        .collect::<Vec<_>>()
                        .join(" "),
                );
            }
            cells.end_row();
        }
        cells.0
    }

    /// Whether `path` is absent, empty or a baseline, also one with the marks of a merge conflict.
    pub fn may_replace(path: &Path) -> bool {
        let is_header = |line: &str| line.contains("_mean") && line.contains("diverged");
        std::fs::read(path)
            .map_or(true, |bytes| decode(&bytes).trim().is_empty() || decode(&bytes).lines().take(2).any(is_header))
    }

    /// Reads the columns that `like` has. The error is a cause.
    pub fn read(path: &Path, like: &Self) -> Result<Self, String> {
        let bytes = std::fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        let text = decode(&bytes);
        let mut reader = csv::ReaderBuilder::new().trim(csv::Trim::All).from_reader(text.as_bytes());
        let in_file = |cause: String| format!("{}: {cause}", path.display());
        let header: Vec<String> = reader
            .headers()
            .map_err(|error| in_file(error.to_string()))?
            .iter()
            .map(|name| cell_key(name, true))
            .collect();
        let find = |name: &str| header.iter().rposition(|column| column == name);
        let need = |name: &str| {
            find(name).ok_or_else(|| in_file(format!("it has no column `{name}` among {}", header.join(", "))))
        };
        let means = like.metrics.iter().map(|metric| need(&format!("{metric}_mean"))).collect::<Result<Vec<_>, _>>()?;
        let (diverged, axis_count) =
            (need("diverged")?, header.iter().position(|column| column.ends_with("_mean")).unwrap_or(0));
        let axes = &header[..axis_count];
        if axes.len() != like.axes.len() || !like.axes.iter().all(|axis| axes.contains(axis)) {
            return Err(in_file(format!(
                "its axes are [{}], and the sweep's are [{}], so no configuration matches",
                axes.join(", "),
                like.axes.join(", ")
            )));
        }
        let mut rows = IndexMap::new();
        for record in reader.records() {
            let record = record.map_err(|error| in_file(error.to_string()))?;
            let on_line =
                |cause: &str| in_file(format!("line {}: {cause}", record.position().map_or(0, csv::Position::line)));
            let number = |text: &str| {
                if text.is_empty() {
                    Ok(f64::NAN)
                } else {
                    text.parse().map_err(|_| on_line(&format!("`{text}` is not a number")))
                }
            };
            let figures = like.metrics.iter().zip(&means).map(|(metric, &mean)| {
                let pairs = find(&format!("{metric}_by_seed")).map_or("", |column| &record[column]).split_whitespace();
                let by_seed = pairs
                    .map(|pair| pair.split_once('=').unwrap_or((pair, "")))
                    .map(|(seed, value)| Ok((number(seed)? as u64, number(value)?)));
                Ok(Figures { mean: number(&record[mean])?, by_seed: by_seed.collect::<Result<_, String>>()? })
            });
            if record.iter().all(str::is_empty) {
                continue;
            }
            let data = find(DATA).filter(|&column| column >= axis_count).map_or("", |column| &record[column]).into();
            let row = Row {
                diverged: number(&record[diverged])? as u32,
                figures: figures.collect::<Result<_, String>>()?,
                data,
            };
            let key = like.axes.iter().zip(&like.are_cases).filter_map(|(axis, &is_case)| {
                Some(cell_key(&record[axes.iter().position(|column| column == axis)?], is_case))
            });
            if rows.insert(key.collect(), row).is_some() {
                return Err(on_line("this configuration is listed twice"));
            }
        }
        Ok(Self { axes: like.axes.clone(), are_cases: like.are_cases.clone(), metrics: like.metrics.clone(), rows })
    }
}
