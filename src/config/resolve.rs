//! Turns the settings of one configuration into the types that training trusts.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use super::reader::{Reader, Reading};
use super::resolve_data::data_settings;
use super::resolve_model::{architecture, init};
use super::suggest::guess_or_list;
use super::{Assignment, Value};
use crate::data::{Catalog, DataSettings, Facts, Holdout, Inline, Source, Task};
use crate::error::Result;
use crate::memory;
use crate::nn::{
    Activation, Architecture, Decay, DenseWeights, DerivativeAt, Init, Knob, Knobs, Loss, Optimizer, Output, Precision,
    Schedule,
};
use crate::train::{Length, Patience, Recipe, Reduction, Score, ScoreSet, Workload};

const LONG_RUN_SECONDS: f64 = 0.03;

/// A configuration, with all defaults filled in.
#[derive(Clone, Debug)]
pub struct Spec {
    pub data: DataSettings,
    pub facts: Arc<Facts>,
    pub recipe: Recipe,
    pub init: Init,
    pub knobs: Knobs,
    pub seeds: Seeds,
    pub folds: Range<u32>,
}

impl Spec {
    pub fn scores(&self) -> ScoreSet {
        available_scores(&self.facts)
    }

    pub fn epochs(&self) -> u32 {
        self.recipe.epochs(self.facts.rows[0])
    }

    /// Long runs store their weights. Others are replayed when those are wanted.
    pub fn is_long(&self) -> bool {
        Workload::nominal(&self.recipe, &self.knobs, self.facts.rows).seconds(1, self.epochs()) > LONG_RUN_SECONDS
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Seeds {
    Count(u32),
    List(Arc<[u64]>),
}

impl Seeds {
    pub fn count(&self) -> u32 {
        match self {
            Self::Count(count) => *count,
            Self::List(seeds) => seeds.len() as u32,
        }
    }

    pub fn get(&self, index: u32) -> u64 {
        match self {
            Self::Count(_) => index.into(),
            Self::List(seeds) => seeds[index as usize],
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = u64> {
        (0..self.count()).map(|index| self.get(index))
    }
}

/// What is costly to read and shared by many configurations.
#[derive(Default)]
pub struct Memo {
    pub(super) inline: HashMap<[usize; 2], Arc<Inline>>,
    pub(super) exported: HashMap<String, Arc<[DenseWeights]>>,
}

/// `tiers` holds the settings of the sections, the chosen cases and the axes.
pub fn resolve(tiers: [&[Assignment]; 3], catalog: &Catalog, memo: &mut Memo) -> Result<(Spec, Reading)> {
    let reader = &mut Reader::new(tiers);
    let seeds = seeds(reader)?;
    let data = data_settings(reader, memo)?;
    let facts = catalog.facts(&data).map_err(|error| reader.error(error.key, error.message, error.help))?;
    reader.note("data.task", None, Some(Value::text(facts.task.into())));
    if facts.uses_seed {
        reader.value_or("data.seed", Value::Number(0.0));
    }
    let folds = match matches!(data.holdout, Holdout::Folds(_))
        .then(|| reader.number("data.fold"))
        .flatten()
        .map(|fold| fold as u32)
    {
        None => 0..facts.folds,
        Some(fold) if fold < facts.folds => fold..fold + 1,
        Some(fold) => {
            return Err(reader.error(
                "data.fold",
                format!("there is no fold {fold}"),
                format!("the {} folds count from 0", facts.folds),
            ));
        }
    };
    let architecture = architecture(reader, &facts)?;
    let (recipe, knobs) = recipe(reader, architecture, &data, &facts)?;
    let workload = Workload::nominal(&recipe, &knobs, facts.rows);
    memory::require(workload.bytes(1)).map_err(|needs| {
        reader.error("model.hidden", format!("one run of this network {needs}"), "use narrower layers")
    })?;
    let init = init(reader, &recipe.architecture, memo)?;
    Ok((Spec { data, facts, recipe, init, knobs, seeds, folds }, std::mem::take(&mut reader.reading)))
}

fn available_scores(facts: &Facts) -> ScoreSet {
    ScoreSet::available(facts.classes.len(), facts.rows)
}

fn seeds(reader: &mut Reader) -> Result<Seeds> {
    if reader.strongest(&["train.seed", "train.seeds"]) == Some("train.seed") {
        return Ok(Seeds::List([reader.number_or("train.seed", 0.0) as u64].into()));
    }
    let value = reader.value_or("train.seeds", Value::Number(1.0));
    let Some(list) = value.as_list() else { return Ok(Seeds::Count(value.as_number().unwrap_or(1.0) as u32)) };
    let seeds: Arc<[u64]> = list.iter().filter_map(|seed| seed.value.as_number()).map(|seed| seed as u64).collect();
    if seeds.is_empty() || seeds.iter().collect::<HashSet<_>>().len() < seeds.len() {
        return Err(reader.error(
            "train.seeds",
            "`train.seeds` is empty or holds a seed twice",
            "list each seed once, or give a count",
        ));
    }
    Ok(Seeds::List(seeds))
}

fn recipe(
    reader: &mut Reader,
    architecture: Architecture,
    data: &DataSettings,
    facts: &Facts,
) -> Result<(Recipe, Knobs)> {
    let has_classes = facts.task == Task::Classification;
    let loss = reader.choice_or("train.loss", if has_classes { Loss::CrossEntropy } else { Loss::Mse });
    let gives_probabilities = architecture.output == Output::Each(Activation::Sigmoid)
        || (architecture.output == Output::Softmax && has_classes);
    if loss == Loss::CrossEntropy && !gives_probabilities {
        let help = "use `model.output = \"sigmoid\"`, or \"softmax\" for classes; or choose another `train.loss`";
        let key = if reader.peek("train.loss").is_some() { "train.loss" } else { "model.output" };
        return Err(reader.error(key, "the loss cross_entropy needs outputs that are probabilities", help));
    }
    let optimizer = reader.choice_or("train.optimizer", Optimizer::Adam);
    let mut knobs = knobs(reader, optimizer, &architecture)?;
    let schedule = schedule(reader, &mut knobs)?;
    let length = match reader.strongest(&["train.steps", "train.epochs"]) {
        Some("train.steps") => Length::Steps(reader.number_or("train.steps", 0.0) as u32),
        _ => Length::Epochs(reader.number_or("train.epochs", 100.0) as u32),
    };
    let batch_size = reader.value_or("train.batch_size", Value::Number(32.0)).as_number().map(|size| size as usize);
    let is_linear_file =
        matches!(data.source, Source::File(_)) && architecture.output == Output::Each(Activation::Linear);
    let recipe = Recipe {
        precision: reader.choice_or("train.precision", Precision::F64),
        loss,
        reduction: reader.choice_or("train.reduction", Reduction::Mean),
        balances_classes: has_classes && reader.node("train.class_weight").is_some(),
        scales_target: !has_classes && reader.flag_or("data.scale_target", is_linear_file),
        optimizer,
        nesterov: knobs.is_on(Knob::Momentum) && reader.flag_or("train.nesterov", false),
        schedule,
        length,
        batch_size,
        shuffle: batch_size.is_some() && reader.flag_or("train.shuffle", true),
        patience: patience(reader, facts)?,
        derivative_at: reader.choice_or("train.derivative_at", DerivativeAt::Input),
        architecture,
    };
    Ok((recipe, knobs))
}

fn knobs(reader: &mut Reader, optimizer: Optimizer, architecture: &Architecture) -> Result<Knobs> {
    let rates = reader.items(
        "train.layer_rates",
        vec![Value::text("none"); architecture.shapes().len()],
        "each layer: the hidden ones and the last",
    )?;
    let mut knobs = Knobs { layer_rates: rates.iter().map(Value::as_number).collect(), ..Knobs::default() };
    if knobs.layer_rates.contains(&None) {
        knobs[Knob::LearningRate] = reader.number_or(Knob::LearningRate.into(), 0.01);
    }
    if knobs.layer_rates.iter().all(Option::is_none) {
        knobs.layer_rates.clear();
    }
    let dropout = (!architecture.activations.is_empty()).then_some(&(Knob::Dropout, 0.0));
    for &(knob, default) in optimizer.defaults().iter().chain(dropout) {
        knobs[knob] = reader.number_or(knob.into(), default);
    }
    for knob in [Knob::ClipNorm, Knob::StopAtLoss] {
        knobs[knob] = reader.number(knob.into()).unwrap_or(0.0);
    }
    Ok(knobs)
}

fn schedule(reader: &mut Reader, knobs: &mut Knobs) -> Result<Schedule> {
    let decay = reader.choice_or("train.schedule", Decay::Constant);
    let mut required = |key: &'static str, example: &str| {
        reader.number(key).ok_or_else(|| {
            reader.error(
                "train.schedule",
                format!("this schedule needs `{key}`"),
                format!("it has no default: add, say, `{key} = {example}`"),
            )
        })
    };
    if let Decay::Step | Decay::Exponential = decay {
        knobs[Knob::Gamma] = required(Knob::Gamma.into(), "0.9")?;
    }
    let step_epochs = if decay == Decay::Step { required("train.step_epochs", "10")? as u32 } else { 1 };
    Ok(Schedule {
        decay,
        step_epochs,
        warmup_epochs: reader.number("train.warmup_epochs").map_or(1, |epochs| (epochs as u32).max(1)),
    })
}

fn patience(reader: &mut Reader, facts: &Facts) -> Result<Option<Patience>> {
    let Some(epochs) = reader.number("train.patience") else { return Ok(None) };
    let name = reader.value_or("train.patience_metric", Value::text("val_loss")).label();
    let key = if reader.peek("train.patience_metric").is_some() { "train.patience_metric" } else { "train.patience" };
    let score = choose_score(&name, available_scores(facts), false)
        .map_err(|(message, help)| reader.error(key, message, help))?;
    Ok(Some(Patience { epochs: epochs as u32, score }))
}

/// The score called `name`, if it is `available`; or else a cause and a remedy.
pub fn choose_score(name: &str, available: ScoreSet, may_test: bool) -> Result<Score, (String, String)> {
    let allowed = if may_test { available } else { available.without_test() };
    let names: Vec<String> = allowed.iter().map(|score| score.to_string()).collect();
    match name.parse::<Score>() {
        Ok(score) if allowed.contains(score) => Ok(score),
        Ok(_) if name.starts_with("test_") && !may_test => Err((
            format!("`{name}` cannot steer a choice: test rows never pick a winner"),
            format!("choose from: {}", names.join(", ")),
        )),
        Ok(score) => {
            let has_split = allowed.iter().any(|other| other.split == score.split);
            let split_key = if name.starts_with("val_") {
                "`data.validation` or `data.folds`"
            } else {
                "`data.test` or `data.test_path`"
            };
            let remedy = if has_split { String::new() } else { format!("set {split_key}, or ") };
            Err((format!("the data gives no `{name}`"), format!("{remedy}choose from: {}", names.join(", "))))
        }
        Err(_) => Err((format!("there is no metric `{name}`"), guess_or_list(name, names.iter().map(String::as_str)))),
    }
}
