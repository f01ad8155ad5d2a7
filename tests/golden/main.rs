//! The ids, tables and models of the random experiments in `experiments.txt` keep the hashes that version 0.1.0 gave.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `GRADSWEEP_BINARY` | The program to test, in place of this build |
//! | `GRADSWEEP_GOLDEN` | Names of experiments, or their starts, with commas between: `lanes,grid-07` |
//! | `GRADSWEEP_GOLDEN_KEEP` | A new folder to work in and keep, to compare the files of two programs |
//! | `GRADSWEEP_GOLDEN_UPDATE` | `summary,onnx: the cause` accepts what differs in those columns of `hashes.csv`, and notes the cause in each such row |

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use rayon::prelude::*;

/// The columns of `hashes.csv` after `experiment` and `exported_row`, and before `changed`.
const HASHED: [&str; 6] = ["ids", "runs", "summary", "curves", "safetensors", "onnx"];
const FIRST_HASH: usize = 2;
const CHANGED: usize = FIRST_HASH + HASHED.len();

fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn crc(bytes: &[u8]) -> String {
    format!("{:08x}", crc32fast::hash(bytes))
}

fn gradsweep(folder: &Path, arguments: &[&str]) -> Result<(), String> {
    let binary = env::var_os("GRADSWEEP_BINARY").unwrap_or_else(|| env!("CARGO_BIN_EXE_gradsweep").into());
    let output = Command::new(std::path::absolute(binary).unwrap()).current_dir(folder).args(arguments).output();
    let output = output.map_err(|error| format!("the program did not start: {error}"))?;
    match output.status.success() {
        true => Ok(()),
        false => Err(format!("{arguments:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr))),
    }
}

/// In the order of `HASHED`. Where all runs diverge there is no `exported_row`, and no hash of a model.
fn hashes(folder: &Path, name: &str, experiment: &str, exported_row: Option<usize>) -> Result<Vec<String>, String> {
    let read = |file: &str| fs::read(folder.join(name).join(file)).map_err(|error| format!("{file}: {error}"));
    let file = format!("{name}.toml");
    fs::write(folder.join(&file), experiment).unwrap();
    gradsweep(folder, &["run", &file, "--out", name])?;

    let runs = read("runs.csv")?;
    let rows: Result<Vec<HashMap<String, String>>, _> = csv::Reader::from_reader(&runs[..]).deserialize().collect();
    let rows = rows.map_err(|error| format!("runs.csv: {error}"))?;
    let ids: String = rows.iter().map(|row| format!("{},{}\n", row["run"], row["config"])).collect();
    let mut hashes = vec![crc(ids.as_bytes()), crc(&runs), crc(&read("summary.csv")?), crc(&read("curves.csv")?)];
    if let Some(row) = exported_row {
        let run = &rows.get(row).ok_or("runs.csv has too few rows")?["run"];
        for model in ["model.safetensors", "model.onnx"] {
            gradsweep(folder, &["export", name, run, "--to", &format!("{name}/{model}")])?;
            hashes.push(crc(&read(model)?));
        }
    }
    Ok(hashes)
}

fn copy_data(folder: &Path) {
    fs::create_dir_all(folder.join("data")).unwrap();
    for source in ["experiments/data", "tests/golden/data"] {
        for entry in project(source).read_dir().unwrap().map(Result::unwrap).filter(|entry| entry.path().is_file()) {
            fs::copy(entry.path(), folder.join("data").join(entry.file_name())).unwrap();
        }
    }
}

/// The columns that may change, and why.
fn update() -> (Vec<String>, String) {
    let Ok(update) = env::var("GRADSWEEP_GOLDEN_UPDATE") else { return Default::default() };
    let (columns, cause) = update.split_once(':').unwrap_or_default();
    let columns: Vec<String> = columns.split(',').map(|column| column.trim().into()).collect();
    let is_valid = !cause.trim().is_empty() && columns.iter().all(|column| HASHED.contains(&column.as_str()));
    assert!(is_valid, "GRADSWEEP_GOLDEN_UPDATE is `COLUMN,COLUMN: the cause`, with columns from {HASHED:?}");
    (columns, cause.trim().into())
}

#[test]
fn ids_tables_and_models_keep_their_hashes() {
    let text = fs::read_to_string(project("tests/golden/experiments.txt")).unwrap();
    let experiments: Vec<_> = text.split("## ").skip(1).map(|part| part.split_once('\n').unwrap()).collect();
    let table = project("tests/golden/hashes.csv");
    let mut reader = csv::Reader::from_path(&table).unwrap();
    let header = reader.headers().unwrap().clone();
    let mut rows: Vec<Vec<String>> = reader.deserialize().map(Result::unwrap).collect();
    assert!(header.iter().skip(FIRST_HASH).eq(HASHED.into_iter().chain(["changed"])));
    assert!(rows.iter().map(|row| &row[0]).eq(experiments.iter().map(|(name, _)| name)), "each experiment has a row");

    let wanted = env::var("GRADSWEEP_GOLDEN").unwrap_or_default();
    let is_wanted = |name: &str| wanted.split(',').any(|start| name.starts_with(start.trim()));
    let selected: Vec<_> = rows.iter_mut().zip(experiments).filter(|(_, (name, _))| is_wanted(name)).collect();
    let count = selected.len();
    assert!(count > 0, "no experiment's name starts with {wanted}");

    let (updated, cause) = update();
    let scratch = tempfile::tempdir().unwrap();
    let kept = env::var_os("GRADSWEEP_GOLDEN_KEEP").map(PathBuf::from);
    kept.iter().for_each(|kept| fs::create_dir(kept).expect("GRADSWEEP_GOLDEN_KEEP names a new folder"));
    let folder = kept.as_deref().unwrap_or(scratch.path());
    copy_data(folder);

    let judge = |(row, (name, experiment)): (&mut Vec<String>, (&str, &str))| {
        let actual = match hashes(folder, name, experiment, row[1].parse().ok()) {
            Ok(actual) => actual,
            Err(error) => return Some(format!("{name}: {error}")),
        };
        let mut differences = Vec::new();
        for ((place, column), actual) in (FIRST_HASH..).zip(HASHED).zip(actual) {
            if actual == row[place] {
                continue;
            }
            if updated.iter().any(|updated| updated == column) {
                let separator = if row[CHANGED].is_empty() { "" } else { "; " };
                row[CHANGED] += &format!("{separator}{column}: {cause}");
                row[place] = actual;
            } else {
                differences.push(format!("{column} is {actual}, not {}", row[place]));
            }
        }
        (!differences.is_empty()).then(|| format!("{name}: {}", differences.join("; ")))
    };
    let failures: Vec<String> = selected.into_par_iter().filter_map(judge).collect();

    if !updated.is_empty() {
        let mut writer = csv::Writer::from_path(&table).unwrap();
        writer.write_record(&header).unwrap();
        rows.iter().for_each(|row| writer.write_record(row).unwrap());
        writer.flush().unwrap();
    }
    let help = "tests/golden/main.rs says how to run one, keep its files, or accept a change";
    assert!(failures.is_empty(), "{}\n{} of {count} experiments differ. {help}", failures.join("\n"), failures.len());
}
