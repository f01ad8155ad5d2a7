//! `init`, `export` and `predict`: from a table to a model and back.

use std::io::{ErrorKind, Write};
use std::path::{Path, absolute};

use super::args::{Export, Init, Predict};
use super::console::{Console, print, quoted, stdout_error};
use crate::config::Experiment;
use crate::data::Dialect;
use crate::error::{Error, Result};
use crate::model::Model;
use crate::plan::Plan;
use crate::starter;
use crate::store::write_file;
use crate::sweep::Sweep;
use crate::text::{count, printable, rounded};
use crate::train::Split;

pub fn init(args: &Init, console: &Console) -> Result<()> {
    let exists = || Error::invalid(format!("{} exists already", args.to.display()), "choose another name with --to");
    if args.to.exists() {
        return Err(exists());
    }
    let folder =
        absolute(&args.to).map_err(Error::io("write", &args.to))?.parent().map(Path::to_path_buf).unwrap_or_default();
    std::fs::create_dir_all(&folder).map_err(Error::io("make", &folder))?;
    let text = match &args.data {
        None => starter::EXAMPLE.into(),
        Some(data) => {
            let relative = || {
                pathdiff::diff_paths(data.canonicalize().ok()?, folder.canonicalize().ok()?)
                    .filter(|_| data.is_relative())
            };
            let is_beside = args.to.parent() == Some(Path::new(""));
            let path = if is_beside { data.clone() } else { relative().unwrap_or_else(|| data.clone()) };
            starter::for_table(data, &path.to_string_lossy(), args.target.as_deref())?
        }
    };
    let written = std::fs::File::create_new(&args.to).and_then(|mut file| file.write_all(text.as_bytes()));
    written.map_err(|error| {
        if error.kind() == ErrorKind::AlreadyExists { exists() } else { Error::io("write", &args.to)(error) }
    })?;
    // The file stays even if the data has a fault, since the remedy is often a setting in it.
    let plan = Plan::new(Experiment::load(&args.to, &[])?)?;
    plan.notices().iter().for_each(|notice| console.notice(notice));
    print(&format!("Wrote {0}, with {1}. Next: gradsweep run {0}", quoted(&args.to), count(plan.run_count(), "run")))
}

pub fn export(args: &Export, console: &Console) -> Result<()> {
    let encode = match args.to.extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
        Some("safetensors") => Model::to_safetensors,
        Some("onnx") => Model::to_onnx,
        _ => {
            return Err(Error::invalid(
                format!("cannot tell a format from the name {}", args.to.display()),
                "end it in .safetensors or .onnx",
            ));
        }
    };
    let sweep = Sweep::open(&args.dir)?;
    let (run, model, refit) = console.with_runner(|runner| sweep.model(&args.run, args.refit, runner))?;
    write_file(&args.to, encode(&model))?;
    let label = Some(printable(&run.config.label()))
        .filter(|label| !label.is_empty())
        .map_or_else(String::new, |label| format!(" ({label})"));
    let Some(refit) = refit else {
        return print(&format!("Wrote the run {}{label} to {}", run.id(), quoted(&args.to)));
    };
    let tested = refit.scores.iter().filter(|score| score.split == Split::Test);
    let scores: Vec<_> = tested.map(|score| format!("{score} {}", rounded(refit.outcome.scores[score]))).collect();
    let scores = if scores.is_empty() {
        "There is no test score, since the experiment sets no `data.test`.".into()
    } else {
        scores.join(", ")
    };
    let work = format!("{} for {}", count(refit.rows, "row"), count(refit.outcome.epochs as usize, "epoch"));
    print(&format!(
        "Refitted the configuration {}{label} on {work}.\n{scores}\nWrote {}",
        run.config.id(),
        quoted(&args.to)
    ))
}

pub fn predict(args: Predict, console: &Console) -> Result<()> {
    let model = Model::load(&args.model)
        .map_err(|cause| Error::invalid(cause, "name a .safetensors file from `gradsweep export`"))?;
    let decimal = args.decimal.and_then(|mark| mark.parse().ok());
    let dialect = Dialect { sheet: args.sheet, delimiter: args.delimiter, decimal, header: args.header };
    let notices = model.predict_to_csv(&args.data, &dialect, &args.keep, std::io::stdout().lock()).map_err(
        |error| match error {
            Error::Invalid(error) => {
                // Here the settings for reading a file are options.
                let as_option = |help: String, key: &str| {
                    help.replace(&format!("`data.{key}"), &format!("`--{key}"))
                        .replace(&format!("--{key} = "), &format!("--{key}="))
                };
                Error::invalid(
                    error.message(),
                    ["sheet", "delimiter", "decimal", "header"].into_iter().fold(error.help().to_owned(), as_option),
                )
            }
            Error::Io { source, .. } => stdout_error(source),
            other => other,
        },
    )?;
    notices.iter().for_each(|notice| console.notice(notice));
    Ok(())
}
