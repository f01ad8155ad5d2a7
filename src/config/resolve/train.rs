//! The settings of `[train]`, and the recipe that they give. The real-valued ones are declared in `nn::Hyperparameter`.

use std::collections::HashSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strum::{IntoEnumIterator, VariantNames};

use super::inputs::Inputs;
use super::model::{NORM, OUTPUT};
use super::resolver::Resolver;
use super::scores::{choose_score, convergence};
use crate::config::range::MAX_RUNS;
use crate::data::keys::{ROWS, SCALE_TARGET};
use crate::data::{DataSettings, Facts, Source, Task};
use crate::error::{Error, Result};
use crate::nn::{
    Activation, Architecture, Decay, DerivativeAt, Hyperparameter, Hyperparameters, Loss, Norm, Optimizer, Output,
    Precision, Schedule, Time,
};
use crate::setting::Kind::{Bool, Choice, Either, Formula, List, Text, Whole};
use crate::setting::Problem::MaybeOtherLoss;
use crate::setting::kind::{self, COUNT, EPOCH, NOT_NEGATIVE};
use crate::setting::{Arguments, Key, Name, OneOrMany, Scope, Value, key, settings};
use crate::train::{Length, Patience, Recipe, Reduction, Score, ScoreSet};

settings! {
    /// A row's loss; default mse, or cross_entropy for classes
    LOSS: Option<Loss> = None => key("train.loss", Choice(Loss::VARIANTS))
        .aliases(&["criterion"])
        .problem(MaybeOtherLoss);
    /// How the losses of rows combine
    REDUCTION: Reduction = Reduction::Mean => key("train.reduction", Choice(Reduction::VARIANTS))
        .problem(MaybeOtherLoss);
    /// Weigh rows inversely to their class's frequency
    CLASS_WEIGHT: Option<String> = None => key("train.class_weight", Choice(&["balanced"]))
        .applies("to classification")
        .problem(MaybeOtherLoss);

    /// As in PyTorch
    OPTIMIZER: Optimizer = Optimizer::Adam => key("train.optimizer", Choice(Optimizer::VARIANTS)).aliases(&["solver"]);
    /// A learning rate for each layer
    LAYER_RATES: OneOrMany<Option<f64>> = OneOrMany::One(None) =>
        key("train.layer_rates", List(&Either(&[NOT_NEGATIVE, Choice(&["none"])])))
        .with_items()
        .applies("to a layer that the model has");
    /// Nesterov's form of momentum; default false, and true for muon
    NESTEROV: Option<bool> = None => key("train.nesterov", Bool)
        .applies("to the optimizer muon, and to sgd with a momentum above 0")
        .aliases(&["nesterovs_momentum"]);

    /// How the rate changes with the epoch, or a formula for its factor at each update
    SCHEDULE: Decay = Decay::Constant =>
        key("train.schedule", Either(&[Choice(Decay::VARIANTS), Formula(Arguments::Named(Time::NAMES))]))
        .aliases(&["scheduler"]);
    /// The epochs between a schedule's steps
    STEP_EPOCHS: Option<u32> = None => key("train.step_epochs", COUNT)
        .applies("to the schedule step")
        .aliases(&["step_size"]);
    /// The rate rises linearly over so many epochs
    WARMUP_EPOCHS: Option<u32> = None => key("train.warmup_epochs", EPOCH);

    /// How many epochs to train
    EPOCHS: u32 = 100 => key("train.epochs", EPOCH)
        .applies("without `train.steps`")
        .aliases(&["max_iter", "max_epochs"]);
    /// Train exactly so many updates
    STEPS: Option<u32> = None => key("train.steps", EPOCH)
        .applies("in place of `train.epochs`")
        .aliases(&["iterations"]);
    /// The updates in an epoch; default one pass over the training rows
    EPOCH_STEPS: Option<u32> = None => key("train.epoch_steps", COUNT).aliases(&["steps_per_epoch"]);
    /// Rows for each update
    BATCH_SIZE: BatchSize = BatchSize::Rows(32) => key("train.batch_size", Either(&[COUNT, Choice(&["full"])]));
    /// A new order of rows in each pass
    SHUFFLE: bool = true => key("train.shuffle", Bool)
        .applies("with a `train.batch_size` other than \"full\", and not to a stream");
    /// End the run after so many epochs without a new best, and keep the best weights
    PATIENCE: Option<u32> = None => key("train.patience", COUNT).aliases(&["early_stopping", "n_iter_no_change"]);
    /// What patience watches
    PATIENCE_METRIC: String = Score::VAL_LOSS.to_string() => key("train.patience_metric", Text)
        .applies("with `train.patience`");

    /// How many seeds, from 0, or a list of them
    SEEDS: Seeds = Seeds::Count(1) => key("train.seeds", Either(&[Whole(1, MAX_RUNS as i64), List(&kind::SEED)]))
        .applies("without `train.seed`")
        .scope(Scope::Runs);
    /// One seed
    SEED: Option<u64> = None => key("train.seed", kind::SEED)
        .applies("in place of `train.seeds`")
        .aliases(&["random_state"]);
    /// The floats that a run trains in
    PRECISION: Precision = Precision::F64 => key("train.precision", Choice(Precision::VARIANTS)).aliases(&["dtype"]);
    /// "output" repeats a mistake of some tutorials
    DERIVATIVE_AT: DerivativeAt = DerivativeAt::Input => key("train.derivative_at", Choice(DerivativeAt::VARIANTS));
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BatchSize {
    Full,
    #[serde(untagged)]
    Rows(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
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

pub(super) fn seeds(resolver: &mut Resolver) -> Result<Seeds> {
    if resolver.strongest(&[&SEED, &SEEDS]) == Some(&SEED) {
        return Ok(Seeds::List(resolver.get(&SEED).into_iter().collect()));
    }
    let seeds = resolver.get(&SEEDS);
    if let Seeds::List(list) = &seeds
        && (list.is_empty() || list.iter().collect::<HashSet<_>>().len() < list.len())
    {
        let message = format!("`{SEEDS}` is empty or holds a seed twice");
        return Err(resolver.error(&SEEDS, message, "list each seed once, or give a count"));
    }
    Ok(seeds)
}

pub(super) fn recipe(
    resolver: &mut Resolver,
    architecture: Architecture,
    data: &DataSettings,
    facts: &Facts,
    inputs: &Inputs,
) -> Result<Recipe> {
    let has_classes = facts.task == Task::Classification;
    let loss = loss(resolver, architecture.output, has_classes)?;
    let optimizer = resolver.get(&OPTIMIZER);
    let schedule = schedule(resolver)?;
    read_hyperparameters(resolver, loss, optimizer, schedule.decay, &architecture)?;
    let length = length(resolver, inputs);
    let batch_size = match resolver.get(&BATCH_SIZE) {
        BatchSize::Full => None,
        BatchSize::Rows(rows) => Some(rows),
    };
    if facts.is_stream {
        require_stream_settings(resolver, batch_size)?;
    }
    if architecture.norm == Some(Norm::Batch) && batch_size.unwrap_or(usize::MAX).min(facts.rows[0]) < 2 {
        let help = format!("train on batches of two rows or more, or use `{NORM} = \"layer\"`");
        return Err(resolver.error(&NORM, "batch norm has no variance to divide by in a batch of one row", help));
    }
    let is_muon = optimizer == Optimizer::Muon;
    let has_momentum = hyperparameters_of(|name| resolver.settings.get(name)).is_on(Hyperparameter::Momentum);
    let usually_scales_target = match &data.warm_start {
        Some(model) if facts.is_warm => model.target_scaling.is_some(),
        _ => matches!(data.source, Source::File(_)) && architecture.output == Output::Each(Activation::Linear),
    };
    Ok(Recipe {
        features: facts.inputs - facts.added_inputs,
        precision: resolver.get(&PRECISION),
        loss,
        reduction: resolver.get(&REDUCTION),
        balances_classes: has_classes && resolver.get(&CLASS_WEIGHT).is_some(),
        scales_target: !has_classes && resolver.get_or(&SCALE_TARGET, usually_scales_target),
        optimizer,
        nesterov: (is_muon || has_momentum) && resolver.get_or(&NESTEROV, is_muon),
        schedule,
        length,
        epoch_steps: resolver.get(&EPOCH_STEPS),
        batch_size,
        is_streamed: facts.is_stream,
        shuffle: batch_size.is_some() && !facts.is_stream && resolver.get(&SHUFFLE),
        patience: patience(resolver, facts)?,
        convergence: convergence(resolver, facts)?,
        derivative_at: resolver.get(&DERIVATIVE_AT),
        architecture,
    })
}

fn length(resolver: &mut Resolver, inputs: &Inputs) -> Length {
    if resolver.strongest(&[&STEPS, &EPOCHS]) != Some(&STEPS) {
        return Length::Epochs(resolver.get(&EPOCHS));
    }
    let steps = resolver.get(&STEPS).unwrap_or_default();
    if inputs.rounds_steps_up { Length::StepsRoundedUp(steps) } else { Length::Steps(steps) }
}

/// A stream has no passes to take the place of either.
fn require_stream_settings(resolver: &Resolver, batch_size: Option<usize>) -> Result<()> {
    if batch_size.is_none() {
        let help = "give a number of rows, or set `data.rows` to one";
        return Err(resolver.error(&BATCH_SIZE, "a stream has no end, so it has no full batch", help));
    }
    if resolver.peek(&EPOCH_STEPS).is_none() {
        let help = format!("say how many updates an epoch is, as in `{EPOCH_STEPS} = 100`");
        return Err(resolver.error(&ROWS, format!("a stream needs `{EPOCH_STEPS}`"), help));
    }
    Ok(())
}

fn loss(resolver: &mut Resolver, output: Output, has_classes: bool) -> Result<Loss> {
    let loss = resolver.get_or(&LOSS, if has_classes { Loss::CrossEntropy } else { Loss::Mse });
    let gives_probabilities = output == Output::Each(Activation::Sigmoid) || (output == Output::Softmax && has_classes);
    if loss == Loss::CrossEntropy && !gives_probabilities {
        let help = format!("use `{OUTPUT} = \"sigmoid\"`, or \"softmax\" for classes; or choose another `{LOSS}`");
        let blamed: &Key = if resolver.peek(&LOSS).is_some() { &LOSS } else { &OUTPUT };
        return Err(resolver.error(blamed, "the loss cross_entropy needs outputs that are probabilities", help));
    }
    Ok(loss)
}

fn schedule(resolver: &mut Resolver) -> Result<Schedule> {
    let formula = resolver.formulas(&SCHEDULE, None)?.pop();
    let decay = if formula.is_some() { Decay::Constant } else { resolver.get(&SCHEDULE) };
    let lacks = |resolver: &Resolver, key: &Key, example: &str| -> Error {
        let help = format!("it has no default: add, say, `{key} = {example}`");
        resolver.error(&SCHEDULE, format!("this schedule needs `{key}`"), help)
    };
    if decay.has_gamma() && resolver.peek(Hyperparameter::Gamma.setting()).is_none() {
        return Err(lacks(resolver, Hyperparameter::Gamma.key(), "0.9"));
    }
    let step_epochs = match decay {
        Decay::Step => resolver.get(&STEP_EPOCHS).ok_or_else(|| lacks(resolver, &STEP_EPOCHS, "10"))?,
        _ => 1,
    };
    Ok(Schedule { decay, formula, step_epochs, warmup_epochs: resolver.get(&WARMUP_EPOCHS).unwrap_or(1).max(1) })
}

/// A hyperparameter that an optimizer lists applies to those that list it. Any other applies always, unless it is named
/// here.
fn read_hyperparameters(
    resolver: &mut Resolver,
    loss: Loss,
    optimizer: Optimizer,
    decay: Decay,
    architecture: &Architecture,
) -> Result<()> {
    let rates =
        resolver.items(&LAYER_RATES, architecture.shapes().len(), "each layer: the hidden ones and the last")?;
    for &hyperparameter in Hyperparameter::ALL {
        let applies = match hyperparameter {
            Hyperparameter::LearningRate => rates.contains(&None),
            Hyperparameter::Gamma => decay.has_gamma(),
            Hyperparameter::LabelSmoothing => loss == Loss::CrossEntropy,
            // `convergence` reads the one key that applies.
            Hyperparameter::StopAt => false,
            Hyperparameter::Dropout => !architecture.activations.is_empty(),
            _ => {
                optimizer.hyperparameters().contains(&hyperparameter)
                    || Optimizer::iter().all(|other| !other.hyperparameters().contains(&hyperparameter))
            }
        };
        if !applies {
            continue;
        }
        if let Some(default) = optimizer.own_default(hyperparameter) {
            resolver.get_or(hyperparameter.setting(), default);
        } else {
            resolver.get(hyperparameter.setting());
        }
    }
    Ok(())
}

/// Whether the runs of a pack may differ in it.
pub fn is_hyperparameter(name: Name) -> bool {
    Hyperparameter::of(name.key).is_some() || name.key == &*LAYER_RATES
}

/// `value_of` gives `None` for a setting that does not apply.
pub fn hyperparameters_of<'a>(value_of: impl Fn(Name) -> Option<&'a Value>) -> Hyperparameters {
    let mut hyperparameters = Hyperparameters::default();
    for &hyperparameter in Hyperparameter::ALL {
        hyperparameters[hyperparameter] =
            hyperparameter.keys().find_map(|key| value_of(Name::whole(key))?.as_number()).unwrap_or(0.0);
    }
    let rates = (0..).map_while(|layer| value_of(Name { key: &LAYER_RATES, item: Some(layer) }));
    hyperparameters.layer_rates = rates.map(Value::as_number).collect();
    if hyperparameters.layer_rates.iter().all(Option::is_none) {
        hyperparameters.layer_rates = Vec::new();
    }
    hyperparameters
}

fn patience(resolver: &mut Resolver, facts: &Facts) -> Result<Option<Patience>> {
    let Some(epochs) = resolver.get(&PATIENCE) else { return Ok(None) };
    let available = ScoreSet::available(facts.classes.len(), facts.rows);
    let blamed: &Key = if resolver.peek_node(&PATIENCE_METRIC).is_some() { &PATIENCE_METRIC } else { &PATIENCE };
    let score = choose_score(&resolver.get(&PATIENCE_METRIC), available, false)
        .map_err(|(message, help)| resolver.error(blamed, message, help))?;
    Ok(Some(Patience { epochs, score }))
}
