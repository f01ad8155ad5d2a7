//! Content hashes that name configurations and runs.
//!
//! Results folders and baselines hold ids, so this encoding never changes. It can only be added to, in ways that leave
//! a configuration without the new setting, or with its default, as it was.
//!
//! **A family's id** is the XXH3-128 of this text, without its spaces and line breaks:
//!
//! ```text
//! [1, "DIGEST OF THE DATA",
//!  {"architecture": {"widths": [4, 8, 3], "activations": ["leaky_relu"], "output": "softmax", "bias": "learned"},
//!   "precision": "f64", "loss": "CrossEntropy", "reduction": "Mean", "balances_classes": false,
//!   "scales_target": false, "optimizer": "Adam", "nesterov": false,
//!   "schedule": {"decay": "Constant", "step_epochs": 1, "warmup_epochs": 1},
//!   "length": {"Epochs": 100}, "batch_size": 32, "shuffle": true,
//!   "patience": {"epochs": 5, "score": {"split": "Val", "metric": "Loss"}}, "derivative_at": "Input"},
//!  {"Scaled": "GlorotUniform"}]
//! ```
//!
//! | Part | Written as |
//! |---|---|
//! | The first number | `NUMERICS_VERSION` |
//! | A choice | Its name in experiments: as it is up to `precision`, and from `loss` on with `a_b` as `AB` |
//! | `bias` | `learned`, `frozen` or `absent` |
//! | After `bias`, where they are on | `"norm": "rms", "residual": true, "layer_scales": [0.5, 1.0]` |
//! | `length` | Also `{"Steps": 2000}`, or `{"ExactSteps": 2000}` if they can end within an epoch, where version 0.1.0 went on |
//! | `train.stop_at` | Its score after `derivative_at`, as `"stop_at": "val_accuracy"`. Its threshold takes the place of `stop_at_loss` |
//! | The full batch, no patience | `null` |
//! | Other initial weights | `{"Uniform": [low, high]}`, `{"Normal": [each layer's deviation]}`, `{"Constant": value}`, `{"Given": [all parameters]}` |
//! | Layers that start differently | A list of those, one for each layer |
//! | After them, unless all are 1 | The list of the layers' `init_scale` |
//! | A real number | The fewest digits that read back as it: `1.0`, `0.00001`, `1e-6`, `1e+16`; `null` if not finite |
//!
//! Each setting that is neither a hyperparameter nor among `FIRST_SETTINGS`, and that applies and is not at its
//! default, then adds a line break and `section.key=value`, with the value as TOML, in the order of these lines. So
//! does any setting that stays a formula, as `"= CANONICAL TEXT"`, with `; ` between the formulas of a list.
//!
//! **Other ids** extend one id by some 64-bit words: the XXH3-128 of the id and the words, all little-endian, with the
//! eighth hexadecimal digit forced to c or d. A real number is a word by its bits.
//!
//! A configuration extends its family by the values of `FIRST_HYPERPARAMETERS`, all at once; then, if the layers' rates
//! differ, by each rate after the first; then, in the order of their names, by each other hyperparameter that applies
//! and is not at its default, as the XXH3-64 of its name and its value. A run extends its configuration by its seed and
//! fold.
//!
//! **A trajectory** is a run without its length. Its id is made in the same way, from the text without `length`.

use std::fmt::{self, Display, Write};
use std::ops::Range;

use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use crate::config::{Spec, init, model, train};
use crate::data::keys as data;
use crate::nn::{Architecture, Bias, Draw, Hyperparameter, Hyperparameters, Init, LayerInit, Output};
use crate::setting::{Key, Name, Value};
use crate::train::{Convergence, Length, Patience};

/// Raise it with any change to the bits that training gives, so that no stored result is mistaken for a new one.
const NUMERICS_VERSION: u32 = 1;

/// The hyperparameters that every id holds, 0 where they are off or do not apply. The learning rate is the first
/// layer's.
const FIRST_HYPERPARAMETERS: [Hyperparameter; 11] = [
    Hyperparameter::LearningRate,
    Hyperparameter::Momentum,
    Hyperparameter::WeightDecay,
    Hyperparameter::Beta1,
    Hyperparameter::Beta2,
    Hyperparameter::Epsilon,
    Hyperparameter::Rho,
    Hyperparameter::Gamma,
    Hyperparameter::ClipNorm,
    Hyperparameter::Dropout,
    Hyperparameter::StopAt,
];

/// The settings that the text above stands for.
#[rustfmt::skip]
static FIRST_SETTINGS: &[&Key] = &[
    &data::X.key, &data::Y.key, &data::PATH.key, &data::TARGET.key, &data::TARGET_PATH.key, &data::FEATURES.key,
    &data::DROP.key, &data::CATEGORICAL.key, &data::TEST_PATH.key, &data::TEST_TARGET_PATH.key, &data::SHEET.key,
    &data::DELIMITER.key, &data::DECIMAL.key, &data::HEADER.key, &data::MISSING.key, &data::GROUP.key,
    &data::GENERATOR.key, &data::ROWS.key, &data::INPUTS.key, &data::NOISE.key, &data::TASK.key, &data::SCALE.key,
    &data::SCALE_TARGET.key, &data::VALIDATION.key, &data::TEST.key, &data::FOLDS.key, &data::FOLD.key, &data::SEED.key,
    &data::DISTRIBUTION.key, &data::RANGE.key, &data::POINTS.key, &data::LABEL_NOISE.key, &data::VALIDATION_ROWS.key,
    &data::TEST_ROWS.key,
    &model::HIDDEN.key, &model::ACTIVATION.key, &model::OUTPUT.key, &model::BIAS.key, &init::INIT.key,
    &model::WIDTH.key, &model::DEPTH.key, &model::NORM.key, &model::RESIDUAL.key, &model::LAYER_SCALES.key,
    &init::INIT_RANGE.key, &init::INIT_STD.key, &init::INIT_SCALE.key, &init::WEIGHTS.key, &init::BIASES.key,
    &train::LOSS.key, &train::REDUCTION.key, &train::CLASS_WEIGHT.key, &train::OPTIMIZER.key, &train::LAYER_RATES.key,
    &train::NESTEROV.key, &train::SCHEDULE.key, &train::STEP_EPOCHS.key, &train::WARMUP_EPOCHS.key, &train::EPOCHS.key,
    &train::STEPS.key, &train::BATCH_SIZE.key, &train::SHUFFLE.key, &train::PATIENCE.key, &train::PATIENCE_METRIC.key,
    &train::SEEDS.key, &train::SEED.key, &train::PRECISION.key, &train::DERIVATIVE_AT.key,
];

/// In the order of their names.
pub(super) fn later_hyperparameters() -> impl Iterator<Item = Hyperparameter> {
    let mut hyperparameters: Vec<Hyperparameter> = Hyperparameter::ALL
        .iter()
        .copied()
        .filter(|hyperparameter| !FIRST_HYPERPARAMETERS.contains(hyperparameter))
        .collect();
    hyperparameters.sort_by_key(|hyperparameter| hyperparameter.key().name);
    hyperparameters.into_iter()
}

/// Shown as its first 16 hexadecimal digits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id(pub u128);

impl Id {
    /// Of all that decides a configuration's numbers, except its hyperparameters. `changed` are not at their defaults.
    /// Also gives that of its trajectories, unless the length changes the updates.
    pub(super) fn of_family(spec: &Spec, changed: &[(Name, Value)]) -> (Self, Option<Self>) {
        let mut text = String::with_capacity(512);
        let length = write_family(&mut text, spec).expect("a string takes any text");
        text += &later_settings(changed);
        let id = Self(xxh3_128(text.as_bytes()));
        text.replace_range(length, "");
        (id, (!spec.recipe.schedule.depends_on_length()).then(|| Self(xxh3_128(text.as_bytes()))))
    }

    /// `later` are those of `later_hyperparameters` that apply.
    #[inline]
    pub(super) fn of_config(family: Self, hyperparameters: &Hyperparameters, later: &[Hyperparameter]) -> Self {
        let mut values = FIRST_HYPERPARAMETERS.map(|hyperparameter| hyperparameters[hyperparameter].to_bits());
        values[0] = hyperparameters.rate(0).to_bits();
        let mut id = family.with(values);
        // One rate for all layers is the same run however it was written.
        let later_rates = (1..hyperparameters.layer_rates.len()).map(|layer| hyperparameters.rate(layer));
        if later_rates.clone().any(|rate| rate != hyperparameters.rate(0)) {
            for rate in later_rates {
                id = id.with([rate.to_bits()]);
            }
        }
        for &hyperparameter in later
            .iter()
            .filter(|&&hyperparameter| hyperparameters[hyperparameter] != hyperparameter.default().unwrap_or(0.0))
        {
            id = id.with([xxh3_64(hyperparameter.key().name.as_bytes()), hyperparameters[hyperparameter].to_bits()]);
        }
        id
    }

    #[inline]
    pub(super) fn with<const N: usize>(self, words: [u64; N]) -> Self {
        const { assert!(N <= FIRST_HYPERPARAMETERS.len()) };
        let mut all = [[0; 8]; 2 + FIRST_HYPERPARAMETERS.len()];
        all[..2].as_flattened_mut().copy_from_slice(&self.0.to_le_bytes());
        all[2..N + 2].copy_from_slice(&words.map(u64::to_le_bytes));
        // The eighth digit is c or d, so that no spreadsheet reads an id as a number.
        Self(xxh3_128(all[..N + 2].as_flattened()) & !(0x2 << 96) | 0xc << 96)
    }

    pub fn short(self) -> u64 {
        (self.0 >> 64) as u64
    }

    pub fn digits(self) -> [u8; 16] {
        std::array::from_fn(|place| b"0123456789abcdef"[(self.short() >> (60 - 4 * place)) as usize & 15])
    }
}

impl fmt::Display for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:016x}", self.short())
    }
}

fn later_settings(changed: &[(Name, Value)]) -> String {
    let is_later = |key: &Key| !FIRST_SETTINGS.contains(&key) && Hyperparameter::of(key).is_none();
    let later = changed.iter().filter(|(name, value)| is_later(name.key) || name.kind().keeps_formula(value));
    let mut lines: Vec<_> = later.map(|(name, value)| format!("\n{name}={value}")).collect();
    lines.sort();
    lines.dedup();
    lines.concat()
}

/// Gives the place of the length.
fn write_family(text: &mut String, spec: &Spec) -> Result<Range<usize>, fmt::Error> {
    let data = &spec.facts.digest;
    write!(text, r#"[{NUMERICS_VERSION},"{data}",{{"architecture":"#)?;
    write_architecture(text, &spec.recipe.architecture)?;
    let length = write_training(text, spec)?;
    write!(text, "}},")?;
    write_init(text, &spec.init)?;
    write!(text, "]")?;
    Ok(length)
}

fn write_init(text: &mut String, init: &Init) -> fmt::Result {
    let layers = match init {
        Init::Given(parameters) => return write!(text, r#"{{"Given":{}}}"#, list(parameters, |&each| real(each))),
        Init::Drawn(layers) => layers,
    };
    let deviation = |layer: &LayerInit| if let Draw::Normal(deviation) = layer.draw { Some(deviation) } else { None };
    if let Some(deviations) = layers.iter().map(deviation).collect::<Option<Vec<_>>>() {
        write!(text, r#"{{"Normal":{}}}"#, list(&deviations, |&each| real(each)))?;
    } else if layers.iter().all(|layer| layer.draw == layers[0].draw) {
        write!(text, "{}", draw(layers[0].draw))?;
    } else {
        write!(text, "{}", list(layers, |layer| draw(layer.draw)))?;
    }
    if layers.iter().any(|layer| layer.scale != 1.0) {
        write!(text, ",{}", list(layers, |layer| real(layer.scale)))?;
    }
    Ok(())
}

fn draw(draw: Draw) -> impl Display {
    fmt::from_fn(move |formatter| match draw {
        Draw::Scaled(scheme) => write!(formatter, r#"{{"Scaled":"{}"}}"#, capitalised(name(scheme))),
        Draw::Uniform(ends) => write!(formatter, r#"{{"Uniform":{}}}"#, list(&ends, |&end| real(end))),
        Draw::Normal(deviation) => write!(formatter, r#"{{"Normal":[{}]}}"#, real(deviation)),
        Draw::Constant(value) => write!(formatter, r#"{{"Constant":{}}}"#, real(value)),
    })
}

fn write_architecture(text: &mut String, architecture: &Architecture) -> fmt::Result {
    let widths = list(&architecture.widths, |&width| width);
    let activations = list(&architecture.activations, |activation| format!(r#""{}""#, name(activation)));
    let output = match architecture.output {
        Output::Softmax => "softmax",
        Output::Each(activation) => name(activation),
    };
    let bias = match architecture.bias {
        Bias::Learned => "learned",
        Bias::Frozen => "frozen",
        Bias::Absent => "absent",
    };
    write!(text, r#"{{"widths":{widths},"activations":{activations},"output":"{output}","bias":"{bias}""#)?;
    if let Some(norm) = architecture.norm {
        write!(text, r#","norm":"{}""#, name(norm))?;
    }
    if architecture.residual {
        write!(text, r#","residual":true"#)?;
    }
    if !architecture.layer_scales.is_empty() {
        write!(text, r#","layer_scales":{}"#, list(&architecture.layer_scales, |scale| real(scale.0)))?;
    }
    write!(text, "}}")
}

/// Gives the place of the length.
fn write_training(text: &mut String, spec: &Spec) -> Result<Range<usize>, fmt::Error> {
    let recipe = &spec.recipe;
    write!(text, r#","precision":"{}""#, name(recipe.precision))?;
    write!(text, r#","loss":"{}""#, capitalised(name(recipe.loss)))?;
    write!(text, r#","reduction":"{}""#, capitalised(name(recipe.reduction)))?;
    write!(text, r#","balances_classes":{}"#, recipe.balances_classes)?;
    write!(text, r#","scales_target":{}"#, recipe.scales_target)?;
    write!(text, r#","optimizer":"{}""#, capitalised(name(recipe.optimizer)))?;
    write!(text, r#","nesterov":{}"#, recipe.nesterov)?;
    write!(text, r#","schedule":{{"decay":"{}""#, capitalised(name(recipe.schedule.decay)))?;
    write!(text, r#","step_epochs":{}"#, recipe.schedule.step_epochs)?;
    write!(text, r#","warmup_epochs":{}}}"#, recipe.schedule.warmup_epochs)?;
    let length_start = text.len();
    match recipe.length {
        Length::Epochs(epochs) => write!(text, r#","length":{{"Epochs":{epochs}}}"#)?,
        Length::Steps(steps) if spec.may_cut_last_epoch() => write!(text, r#","length":{{"ExactSteps":{steps}}}"#)?,
        Length::Steps(steps) | Length::StepsRoundedUp(steps) => write!(text, r#","length":{{"Steps":{steps}}}"#)?,
    }
    let length = length_start..text.len();
    match recipe.batch_size {
        Some(rows) => write!(text, r#","batch_size":{rows}"#)?,
        None => write!(text, r#","batch_size":null"#)?,
    }
    write!(text, r#","shuffle":{}"#, recipe.shuffle)?;
    match recipe.patience {
        Some(Patience { epochs, score }) => {
            let split = capitalised(name(score.split));
            let metric = capitalised(name(score.metric));
            write!(text, r#","patience":{{"epochs":{epochs},"score":{{"split":"{split}","metric":"{metric}"}}}}"#)?;
        }
        None => write!(text, r#","patience":null"#)?,
    }
    write!(text, r#","derivative_at":"{}""#, capitalised(name(recipe.derivative_at)))?;
    if let Some(Convergence::AtLeast(score)) = recipe.convergence {
        write!(text, r#","stop_at":"{score}""#)?;
    }
    Ok(length)
}

/// What experiments call it.
fn name(choice: impl Into<&'static str>) -> &'static str {
    choice.into()
}

fn capitalised(name: &str) -> impl Display {
    fmt::from_fn(move |formatter| {
        for word in name.split('_') {
            let (first, rest) = word.split_at(1);
            write!(formatter, "{}{rest}", first.to_ascii_uppercase())?;
        }
        Ok(())
    })
}

fn list<T, D: Display>(items: &[T], show: impl Fn(&T) -> D) -> impl Display {
    fmt::from_fn(move |formatter| {
        formatter.write_char('[')?;
        for (place, item) in items.iter().enumerate() {
            if place > 0 {
                formatter.write_char(',')?;
            }
            show(item).fmt(formatter)?;
        }
        formatter.write_char(']')
    })
}

fn real(value: f64) -> impl Display {
    fmt::from_fn(move |formatter| match value.is_finite() {
        true => formatter.write_str(zmij::Buffer::new().format_finite(value)),
        false => formatter.write_str("null"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::setting::{Kind, key};

    /// As version 0.1.0 wrote them, through serde_json.
    #[test]
    fn real_numbers_keep_their_spelling() {
        let values = [-0.0, 1.0, 0.1, 1e-5, 1.5e-6, 1e15, 1e16, 5e-324, f64::INFINITY];
        let text = "[-0.0,1.0,0.1,0.00001,1.5e-6,1000000000000000.0,1e+16,5e-324,null]";
        assert_eq!(list(&values, |&value| real(value)).to_string(), text);
    }

    #[test]
    fn a_later_hyperparameter_counts_by_name_and_only_away_from_its_default() {
        let id = |rho: f64, later: &[Hyperparameter]| {
            let mut hyperparameters = Hyperparameters::default();
            (hyperparameters[Hyperparameter::Rho], hyperparameters[Hyperparameter::Beta2]) = (rho, rho);
            Id::of_config(Id(7), &hyperparameters, later)
        };
        assert_eq!(id(0.99, &[Hyperparameter::Rho]), id(0.99, &[]));
        assert_ne!(id(0.5, &[Hyperparameter::Rho]), id(0.5, &[]));
        assert_ne!(id(0.5, &[Hyperparameter::Rho]), id(0.5, &[Hyperparameter::Beta2]));
    }

    #[test]
    fn only_later_settings_add_lines() {
        static NORM: Key = key("model.norm", Kind::Text);
        static BINS: Key = key("data.bins", Kind::Any);
        let changed = [
            (Name::whole(&NORM), Value::text("rms")),
            (Name::whole(&train::EPOCHS), Value::Number(3.0)),
            (Name::whole(Hyperparameter::Rho.key()), Value::Number(0.5)),
            (Name::whole(&BINS), Value::Number(32.0)),
        ];
        assert_eq!(later_settings(&changed), "\ndata.bins=32\nmodel.norm=\"rms\"");
    }
}
