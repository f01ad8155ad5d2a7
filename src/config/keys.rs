//! Every setting: its name, the values that it takes, its meaning, and when it applies.

use std::fmt;
use std::path::absolute;

use strum::VariantNames;

use super::experiment::Method;
use super::kind::Kind::{self, Bool, Choice, Either, List, Path, Text, Whole};
use super::kind::{BELOW_ONE, NOT_NEGATIVE, NUMBER, POSITIVE};
use super::suggest::did_you_mean;
use super::{MAX_RUNS, Node, Value};
use crate::data::{Generator, Missing, Task};
use crate::error::{Origin, Result};
use crate::nn::{Activation, Decay, DerivativeAt, Knob, Loss, Optimizer, Precision, Scheme};
use crate::train::{Extra, Reduction};

#[derive(Debug)]
pub struct Key {
    pub name: &'static str,
    pub kind: Kind,
    pub meaning: &'static str,
    /// Completes "it applies ..."; empty if it always does.
    pub applies: &'static str,
}

impl Key {
    /// Whether it belongs to a run, and not to the whole sweep.
    pub fn is_per_run(&self) -> bool {
        !self.name.starts_with("search.") && !self.name.starts_with("output.")
    }
}

const fn key(name: &'static str, kind: Kind, meaning: &'static str, applies: &'static str) -> Key {
    Key { name, kind, meaning, applies }
}

const BILLION: i64 = 1_000_000_000;
pub const COUNT: Kind = Whole(1, BILLION);
pub const EPOCH: Kind = Whole(0, BILLION);
pub const SEED: Kind = Whole(0, 1 << 53);
const COLUMN: Kind = Either(&[Text, Whole(-BILLION, BILLION)]);
const COLUMNS: Kind = Either(&[COLUMN, List(&COLUMN)]);
const ACTIVATION: Kind = Choice(Activation::VARIANTS);
const FILE: &str = "to data from a `path`";
const ADAM: &str = "to the optimizers adam and adamw";

#[rustfmt::skip]
pub static KEYS: &[Key] = &[
    key("data.x", List(&Either(&[NUMBER, List(&NUMBER)])), "Inline inputs: a number or a list of numbers for each row", "without `path` and `generator`"),
    key("data.y", List(&Either(&[NUMBER, Text, Bool, List(&NUMBER)])), "Inline targets: a number, a list of numbers or a label for each row", "with `data.x`"),
    key("data.path", Path, "A CSV, TSV, xlsx, .npy or IDX file, gzipped or not", "without `generator`"),
    key("data.target", COLUMNS, "The column to predict, by name or 0-based position (-1 is the last); a list for several numeric targets", FILE),
    key("data.target_path", Path, "A file that holds the targets", FILE),
    key("data.features", COLUMNS, "The columns to learn from; by default all others", FILE),
    key("data.drop", COLUMNS, "Columns to leave out", FILE),
    key("data.categorical", COLUMNS, "Numeric columns to one-hot encode, as text columns always are", FILE),
    key("data.test_path", Path, "A file of test rows", FILE),
    key("data.test_target_path", Path, "A file that holds the test rows' targets", "with `data.test_path`"),
    key("data.sheet", Text, "The sheet of an xlsx file", FILE),
    key("data.delimiter", Text, "The character between cells, if it is guessed wrongly", FILE),
    key("data.decimal", Choice(&[".", ","]), "The decimal mark, where the file leaves it open", FILE),
    key("data.header", Bool, "Whether the first row names the columns, where the file leaves it open", FILE),
    key("data.missing", Choice(Missing::VARIANTS), "What to do about missing cells; default impute", FILE),
    key("data.group", COLUMN, "Rows with one value of this column stay together in every split", FILE),
    key("data.generator", Choice(Generator::VARIANTS), "Synthetic data", "without `path` and `x`"),
    key("data.rows", COUNT, "Rows to generate (default 200), or training rows to keep", "to all data but the generator parity"),
    key("data.inputs", COUNT, "Inputs to generate (default 2), or features to keep", ""),
    key("data.noise", NOT_NEGATIVE, "The standard deviation of a generator's noise; default 0", "to generators other than noise"),
    key("data.task", Choice(Task::VARIANTS), "Inferred from the targets, the loss and the output unless set", ""),
    key("data.scale", Either(&[Choice(&["standard", "minmax", "none"]), POSITIVE]), "Input scaling, or a number to divide by; default standard for files, else none", ""),
    key("data.scale_target", Bool, "Standardise targets for training; default true for a file's regression with linear output", "to regression"),
    key("data.validation", BELOW_ONE, "The share of rows that validates; default 0.2 for files, else 0", "without `data.folds`"),
    key("data.test", BELOW_ONE, "The share of rows that only tests; default 0", ""),
    key("data.folds", Whole(2, 1_000_000), "k-fold cross-validation in place of `validation`", ""),
    key("data.fold", Whole(0, 999_999), "Train only this fold, from 0", "with `data.folds`"),
    key("data.seed", Either(&[SEED, Choice(&["run"])]), "Drives generators and splits; \"run\" follows each run's seed; default 0", "to generated or split data"),

    key("model.hidden", List(&COUNT), "The widths of the hidden layers; default none", "to a layer that `model.hidden` has"),
    key("model.activation", Either(&[ACTIVATION, List(&ACTIVATION)]), "One activation, or one for each hidden layer; default relu", "to hidden layers; the last layer's is `model.output`"),
    key("model.output", Either(&[ACTIVATION, Choice(&["softmax"])]), "The last layer's activation; default linear, sigmoid for two classes, softmax for more", ""),
    key("model.bias", Either(&[Bool, Choice(&["frozen"])]), "Whether layers have biases; frozen ones are never updated; default true", ""),
    key("model.init", Either(&[Choice(Scheme::VARIANTS), Choice(&["uniform", "normal"]), NUMBER]), "How weights start, or a constant; default glorot_uniform", "without `model.weights`"),
    key("model.init_range", List(&NUMBER), "The low and high end; default [-1, 1]", "with `model.init = \"uniform\"`"),
    key("model.init_std", Either(&[NOT_NEGATIVE, List(&NOT_NEGATIVE)]), "One standard deviation, or one for each layer; default 1", "with `model.init = \"normal\"`"),
    key("model.weights", Either(&[List(&List(&List(&NUMBER))), Path]), "Starting weights, [layer][input][unit], or an exported .safetensors file", ""),
    key("model.biases", List(&List(&NUMBER)), "Starting biases, [layer][unit]; default 0", "with a list of `model.weights`, to a model with biases"),

    key("train.loss", Choice(Loss::VARIANTS), "A row's loss; default mse, or cross_entropy for classes", ""),
    key("train.reduction", Choice(Reduction::VARIANTS), "How the losses of rows combine; default mean", ""),
    key("train.optimizer", Choice(Optimizer::VARIANTS), "As in PyTorch; default adam", ""),
    key("train.learning_rate", NOT_NEGATIVE, "Default 0.01", "to layers that `train.layer_rates` leaves open"),
    key("train.layer_rates", List(&Either(&[NOT_NEGATIVE, Choice(&["none"])])), "A learning rate for each layer", "to a layer that the model has"),
    key("train.momentum", BELOW_ONE, "Default 0", "to the optimizer sgd"),
    key("train.nesterov", Bool, "Nesterov's form of momentum; default false", "to the optimizer sgd with a momentum above 0"),
    key("train.beta1", BELOW_ONE, "The decay of Adam's mean; default 0.9", ADAM),
    key("train.beta2", BELOW_ONE, "The decay of Adam's mean square; default 0.999", ADAM),
    key("train.rho", BELOW_ONE, "The decay of RMSprop's mean square; default 0.99", "to the optimizer rmsprop"),
    key("train.epsilon", POSITIVE, "Added to the root; default 1e-8, or 1e-10 for adagrad", "to all optimizers but sgd"),
    key("train.weight_decay", NOT_NEGATIVE, "Covers biases too; default 0, or 0.01 for adamw", ""),
    key("train.class_weight", Choice(&["balanced"]), "Weigh rows inversely to their class's frequency", "to classification"),
    key("train.schedule", Choice(Decay::VARIANTS), "How the rate changes with the epoch; default constant", ""),
    key("train.gamma", POSITIVE, "The factor that a schedule applies to the rate", "to the schedules step and exponential"),
    key("train.step_epochs", COUNT, "The epochs between a schedule's steps", "to the schedule step"),
    key("train.warmup_epochs", EPOCH, "The rate rises linearly over so many epochs", ""),
    key("train.epochs", EPOCH, "Passes over the training rows; default 100", "without `train.steps`"),
    key("train.steps", EPOCH, "Train the fewest whole epochs that make so many updates", "in place of `train.epochs`"),
    key("train.batch_size", Either(&[COUNT, Choice(&["full"])]), "Rows for each update; default 32", ""),
    key("train.shuffle", Bool, "A new order of rows in each epoch; default true", "unless `train.batch_size` is \"full\""),
    key("train.clip_norm", POSITIVE, "The largest global norm of a gradient", ""),
    key("train.dropout", BELOW_ONE, "The share of hidden units to drop; default 0", "to hidden layers"),
    key("train.stop_at_loss", POSITIVE, "End the run, converged, once train_loss is below this", ""),
    key("train.patience", COUNT, "End the run after so many epochs without a new best, and keep the best weights", ""),
    key("train.patience_metric", Text, "What patience watches; default val_loss", "with `train.patience`"),
    key("train.seeds", Either(&[Whole(1, MAX_RUNS as i64), List(&SEED)]), "How many seeds, from 0, or a list of them; default 1", "without `train.seed`"),
    key("train.seed", SEED, "One seed", "in place of `train.seeds`"),
    key("train.precision", Choice(Precision::VARIANTS), "Default f64", ""),
    key("train.derivative_at", Choice(DerivativeAt::VARIANTS), "\"output\" repeats a mistake of some tutorials; default input", ""),

    key("search.metric", Text, "What ranks configurations; default epochs under stop_at_loss, else val_loss, else train_loss", ""),
    key("search.per", Either(&[Text, List(&Text)]), "Axes within whose values the ranking is done", ""),
    key("search.method", Choice(Method::VARIANTS), "How configurations are chosen; default grid", ""),
    key("search.trials", Whole(1, 1_000_000), "How many configurations to draw", "to the methods random, sobol and tpe"),
    key("search.seed", SEED, "Drives the draws; default 0", "to the methods random, sobol and tpe"),
    key("search.halving", Whole(2, 1000), "Successive halving: one in so many configurations goes on at each round", ""),
    key("search.min_epochs", COUNT, "The epochs of halving's first round", "with `search.halving`"),

    key("output.curve_points", Either(&[Choice(&["auto", "all"]), EPOCH]), "The epochs that curves hold; default auto, or 0 above 10,000 runs", ""),
    key("output.record", Either(&[Choice(Extra::VARIANTS), List(&Choice(Extra::VARIANTS))]), "More columns for the curves", "unless `output.curve_points` is 0"),
    key("output.run_folders", Bool, "A folder for each run; default true up to 100 runs", ""),
    key("output.report", Bool, "Write report.html and figures; default true", ""),
];

/// Keys whose items can be set one by one, as in `model.hidden.0`.
pub const ITEMISED: [&str; 5] =
    ["model.hidden", "model.activation", "model.init_range", "model.init_std", "train.layer_rates"];

/// A setting, or an item of its list.
#[derive(Clone, Copy, Debug)]
pub struct Name {
    pub key: &'static Key,
    pub item: Option<usize>,
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.key, other.key) && self.item == other.item
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.key.name)?;
        self.item.map_or(Ok(()), |item| write!(formatter, ".{item}"))
    }
}

impl Name {
    pub fn find(text: &str) -> Option<Self> {
        let itemised = text.rsplit_once('.').filter(|(key, _)| ITEMISED.contains(key));
        let (name, item) =
            itemised.map_or(Some((text, None)), |(key, item)| Some((key, Some(item.parse::<u16>().ok()?.into()))))?;
        KEYS.iter().find(|key| key.name == name).map(|key| Self { key, item })
    }

    pub fn parse(text: &str, origin: &Origin) -> Result<Self> {
        Self::find(text).ok_or_else(|| {
            let section = format!("{}.", text.split('.').next().unwrap_or_default());
            let neighbours: Vec<_> = KEYS.iter().filter_map(|key| key.name.strip_prefix(&section)).collect();
            let help = match text.rsplit_once('.').filter(|(key, _)| Self::find(key).is_some()) {
                Some((key, _)) => format!("`{key}` takes a value. To try several, write `{key} = [1, 2]` or `{key} = {{ log = [1e-3, 1], count = 4 }}` in [sweep]"),
                None => did_you_mean(text, KEYS.iter().map(|key| key.name)).unwrap_or_else(|| match neighbours[..] {
                    [] => "a setting is `section.key`, and the sections are data, model, train, search and output".into(),
                    _ => format!("this section has: {}", neighbours.join(", ")),
                }),
            };
            origin.error(format!("there is no setting `{text}`"), help)
        })
    }

    pub fn kind(self) -> Kind {
        self.item.and(self.key.kind.item()).unwrap_or(self.key.kind)
    }

    /// Whether setting this leaves nothing of `other`.
    pub fn replaces(self, other: Self) -> bool {
        self == other || (self.item.is_none() && std::ptr::eq(self.key, other.key))
    }

    pub fn knob(self) -> Option<Knob> {
        self.key.name.parse().ok()
    }

    /// Checks a value, and makes a path absolute.
    pub fn accept(self, node: &Node) -> Result<Node> {
        let (kind, key) = (self.kind(), self.key.name);
        match &node.value {
            value if value.is_none() && ["model.activation", "model.output", "model.bias"].contains(&key) => {
                let help = if key == "model.bias" {
                    "write false for no biases"
                } else {
                    "write \"linear\" for no activation"
                };
                Err(node.origin.error(format!("`{self}` cannot be \"none\""), help))
            }
            value if value.is_none() => Ok(node.clone()),
            Value::List(items)
                if self.key.is_per_run()
                    && !kind.accepts(&node.value)
                    && items.iter().all(|item| kind.accepts(&item.value)) =>
            {
                let help = format!(
                    "to try each, put `{self} = {}` in [sweep], or use --set 'sweep.{self}=...'",
                    node.value.brief()
                );
                Err(node.origin.error(format!("`{self}` takes one value, not a list of them"), help))
            }
            Value::Text(path) if kind.options().iter().any(|kind| matches!(kind, Path)) => {
                let path = absolute(node.origin.source.folder.join(&**path))
                    .map_err(|error| node.origin.error(error.to_string(), "name a file"))?;
                Ok(node.with(Value::text(&path.to_string_lossy())))
            }
            _ => kind.check(&format!("`{self}`"), node).map(|()| node.clone()),
        }
    }
}
