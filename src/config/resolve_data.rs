//! The `[data]` of one configuration.

use std::path::PathBuf;
use std::sync::Arc;

use ndarray::Array2;
use xxhash_rust::xxh3::Xxh3;

use super::reader::Reader;
use super::resolve::Memo;
use super::{Node, Value};
use crate::data::{
    Column, DataSeed, DataSettings, Dialect, FileSource, Generator, Holdout, Inline, InlineTargets, Missing, Scale,
    Source, Task,
};
use crate::error::Result;

pub fn data_settings(reader: &mut Reader, memo: &mut Memo) -> Result<DataSettings> {
    let source = match reader.strongest(&["data.path", "data.generator", "data.x"]) {
        Some("data.path") => Source::File(file_source(reader)?),
        Some("data.generator") => generated(reader),
        Some(_) => Source::Inline(inline(reader, memo)?),
        None => {
            return Err(reader.error(
                "data.y",
                "the experiment has no data",
                "in [data], give a `path` and a `target`, a `generator`, or `x` and `y`",
            ));
        }
    };
    let (is_file, is_generated) = (matches!(source, Source::File(_)), matches!(source, Source::Generated { .. }));
    let [inputs, rows] = ["data.inputs", "data.rows"]
        .map(|key| (!is_generated).then(|| reader.number(key)).flatten().map(|count| count as usize));
    let head = ["train.loss", "model.output"]
        .map(|key| reader.peek(key).filter(|node| !node.value.is_none()).and_then(|node| node.value.as_text()));
    let implied = matches!(head, [Some("cross_entropy"), _] | [_, Some("softmax")]).then_some(Task::Classification);
    let default_scale = Value::text(if is_file { "standard" } else { "none" });
    let scale = reader.peek("data.scale").map_or(default_scale, |node| node.value.clone());
    reader.note("data.scale", None, Some(scale.clone()));
    let holdout = match reader.strongest(&["data.folds", "data.validation"]) {
        Some("data.folds") => Holdout::Folds(reader.number_or("data.folds", 0.0) as u32),
        _ => Holdout::Share(reader.number_or("data.validation", if is_file { 0.2 } else { 0.0 })),
    };
    Ok(DataSettings {
        source,
        task: reader.choice("data.task").or(implied),
        head_is_set: head != [None, None],
        inputs,
        rows,
        scale: match (scale.as_number(), scale.as_text()) {
            (Some(divisor), _) => Scale::Divide(divisor),
            (_, Some("standard")) => Scale::Standard,
            (_, Some("minmax")) => Scale::MinMax,
            _ => Scale::None,
        },
        holdout,
        test: reader.number_or("data.test", 0.0),
        // Whether the seed applies is known only once the data is.
        seed: match reader.peek("data.seed").map(|node| &node.value) {
            Some(value) if value.as_text() == Some("run") => DataSeed::Run,
            value => DataSeed::Fixed(value.and_then(Value::as_number).unwrap_or(0.0) as u64),
        },
    })
}

fn generated(reader: &mut Reader) -> Source {
    let generator = reader.choice_or("data.generator", Generator::Linear);
    Source::Generated {
        generator,
        rows: if generator == Generator::Parity { 0 } else { reader.number_or("data.rows", 200.0) as usize },
        inputs: reader.number_or("data.inputs", 2.0) as usize,
        noise: if generator == Generator::Noise { 0.0 } else { reader.number_or("data.noise", 0.0) },
    }
}

fn columns(reader: &mut Reader, key: &'static str) -> Option<Vec<Column>> {
    let column = |node: &Node| {
        node.value.as_number().map_or_else(|| Column::Name(node.value.label()), |place| Column::Position(place as i64))
    };
    Some(reader.node(key)?.items().iter().map(column).collect())
}

fn file_source(reader: &mut Reader) -> Result<FileSource> {
    let delimiter =
        reader.text("data.delimiter").map(|text| text.replace("\\t", "\t").parse::<char>().ok().filter(char::is_ascii));
    if delimiter == Some(None) {
        return Err(reader.error(
            "data.delimiter",
            "a delimiter is one ASCII character",
            "such as \",\", \";\" or \"\\t\"",
        ));
    }
    let [path, target_path, test_path] =
        ["data.path", "data.target_path", "data.test_path"].map(|key| reader.text(key).map(PathBuf::from));
    Ok(FileSource {
        path: path.unwrap_or_default(),
        target: columns(reader, "data.target").unwrap_or_default(),
        target_path,
        features: columns(reader, "data.features"),
        drop: columns(reader, "data.drop").unwrap_or_default(),
        categorical: columns(reader, "data.categorical").unwrap_or_default(),
        group: columns(reader, "data.group").and_then(|mut columns| columns.pop()),
        test_target_path: test_path.as_ref().and_then(|_| reader.text("data.test_target_path")).map(PathBuf::from),
        test_path,
        missing: reader.choice_or("data.missing", Missing::Impute),
        dialect: Dialect {
            sheet: reader.text("data.sheet").map(String::from),
            delimiter: delimiter.flatten(),
            decimal: reader.choice("data.decimal"),
            header: reader.flag("data.header"),
        },
    })
}

/// Rows of numbers, where a lone number is a row of one.
pub fn matrix(node: &Node, what: &str) -> Result<Array2<f64>> {
    let rows = node.items();
    let width = rows.first().map_or(0, |row| row.items().len());
    if width == 0 {
        return Err(node.origin.error(format!("{what} is empty"), "give at least one row with one number"));
    }
    if let Some(row) = rows.iter().find(|row| row.items().len() != width) {
        return Err(row.origin.error(
            format!("this row of {what} has {} numbers, and the first has {width}", row.items().len()),
            "give every row as many",
        ));
    }
    Ok(Array2::from_shape_fn((rows.len(), width), |(row, column)| {
        rows[row].items()[column].value.as_number().unwrap_or_default()
    }))
}

fn inline(reader: &mut Reader, memo: &mut Memo) -> Result<Arc<Inline>> {
    let (Some(x), Some(y)) = (reader.node("data.x"), reader.node("data.y")) else {
        return Err(reader.error(
            "data.x",
            "`data.x` has no targets",
            "add `y`, with a number, a list of numbers or a label for each row",
        ));
    };
    // The lists live as long as the experiment, so their addresses name them.
    let key = [x, y].map(|node| node.items().as_ptr() as usize);
    if let Some(inline) = memo.inline.get(&key) {
        return Ok(inline.clone());
    }
    let inputs = matrix(x, "`data.x`")?;
    if y.items().len() != inputs.nrows() {
        return Err(y.origin.error(
            format!("`data.y` has {} rows, and `data.x` has {}", y.items().len(), inputs.nrows()),
            "give one target for each row",
        ));
    }
    let is_label = |node: &Node| matches!(node.value, Value::Text(_) | Value::Bool(_));
    if let Some(odd) = y.items().iter().find(|node| is_label(node) != is_label(&y.items()[0])) {
        return Err(odd.origin.error("`data.y` mixes labels and numbers", "put all of them in quotes, or none"));
    }
    let targets = match is_label(&y.items()[0]) {
        true => InlineTargets::Labels(y.items().iter().map(|node| node.value.label()).collect()),
        false => InlineTargets::Numbers(matrix(y, "`data.y`")?),
    };
    let mut hasher = Xxh3::new();
    hasher.update(format!("{}{}", x.value, y.value).as_bytes());
    let inline = Arc::new(Inline { x: inputs, y: targets, digest: hasher.digest() });
    Ok(memo.inline.entry(key).or_insert(inline).clone())
}
