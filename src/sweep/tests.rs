//! Draws sweeps over every setting, and holds each ranking to one function of one set of rows.
//!
//! Rows are known by their content, and functions by which textbook formulas give a run's loss from its outputs.

use std::collections::{BTreeMap, BTreeSet};

use ndarray::{Array2, Axis};

use super::{Options, RunResult, Sweep};
use crate::config::{Experiment, Objective};
use crate::data::{Fold, TargetValues};
use crate::math::random::{Purpose, Stream};
use crate::plan::Plan;
use crate::train::{Metric, Score};

const SWEEPS: u64 = 2500;

/// Every first feature tells the rows apart.
const SOURCES: [&str; 8] = [
    "path = 't.csv'\ntarget = 'y'\nfeatures = ['id', 'gappy']\nmissing = 'drop'",
    "path = 't.csv'\ntarget = 'two'\nfeatures = ['id', 'gappy']",
    "path = 't.csv'\ntarget = 'three'\ndrop = ['y', 'two']\nmissing = 'drop'",
    "path = 't.csv'\ntarget_path = 't.csv'\ntarget = 'y'\nfeatures = ['id', 'code']\ntest_path = 'test.csv'\ntest_target_path = 'test.csv'",
    "generator = 'linear'\nrows = 30\nvalidation = 0.3",
    "generator = 'blobs'\nrows = 30\nfolds = 3\nseed = 'run'",
    "generator = 'formula'\nformula = 'sin(3 * x0)'\ninputs = 1\ndistribution = 'grid'\npoints = 30\nvalidation = 0.3",
    "x = [[1, 0], [2, 5], [3, 1], [4, 4]]\ny = [0.5, 1, 3, 2]",
];

/// Two or three values for each setting, after what it needs to apply.
const AXES: &[(&str, &str, &str)] = &[
    ("data.x", "", "[[1, 0], [2, 5], [3, 1], [4, 4]], [[5, 0], [6, 5], [3, 1], [4, 4]]"),
    ("data.y", "", "[0.5, 1, 3, 2], [0.5, 1, 3, 7]"),
    ("data.path", "", "'t.csv', 'other.csv'"),
    ("data.target", "", "'y', 'three', 'two'"),
    ("data.target_path", "", "'t.csv', 'other.csv'"),
    ("data.features", "", "['id'], ['id', 'gappy'], ['id', 'code']"),
    ("data.drop", "", "['y', 'two'], ['y', 'two', 'gappy']"),
    ("data.categorical", "", "'none', ['code']"),
    ("data.test_path", "", "'none', 'test.csv'"),
    ("data.test_target_path", "", "'test.csv', 'test_too.csv'"),
    ("data.sheet", "", "'none'"),
    ("data.delimiter", "", "'none', ','"),
    ("data.decimal", "", "'none', '.'"),
    ("data.header", "", "'none', true"),
    ("data.missing", "", "'impute', 'drop'"),
    ("data.group", "", "'none', 'site'"),
    ("data.generator", "", "'moons', 'blobs'"),
    ("data.formula", "", "'sin(3 * x0)', 'x0'"),
    ("data.distribution", "", "'grid', 'uniform'"),
    ("data.range", "", "[0, 1], [0, 2]"),
    ("data.points", "", "20, 30"),
    ("data.label_noise", "", "0, 0.5"),
    ("data.validation_rows", "", "2, 10"),
    ("data.test_rows", "", "0, 2"),
    ("data.rows", "", "12, 18"),
    ("data.inputs", "", "1, 2"),
    ("data.noise", "", "0, 0.1"),
    ("data.task", "", "'none', 'regression'"),
    ("data.scale", "", "'none', 'minmax', 4"),
    ("data.scale_target", "", "true, false"),
    ("data.validation", "", "0.25, 0.5"),
    ("data.test", "", "0, 0.2"),
    ("data.folds", "", "2, 3"),
    ("data.fold", "data.folds = 3", "0, 1"),
    ("data.seed", "", "0, 1, 'run'"),
    ("model.hidden", "", "[], [3]"),
    ("model.width", "", "2, 3"),
    ("model.depth", "model.width = 3", "0, 2"),
    ("model.norm", "model.hidden = [3]", "'none', 'layer', 'batch'"),
    ("model.residual", "model.hidden = [3, 3]", "true, false"),
    ("model.layer_scales", "", "1, 0.5"),
    ("model.init_scale", "", "1, 3"),
    ("model.activation", "model.hidden = [3]", "'relu', 'tanh'"),
    ("model.output", "", "'softmax', 'sigmoid'"),
    ("model.output", "", "'linear', 'tanh'"),
    ("model.bias", "", "true, false"),
    ("model.init", "", "'he_normal', 0.1"),
    ("model.init_range", "model.init = 'uniform'", "[-1, 1], [0, 0.5]"),
    ("model.init_std", "model.init = 'normal'", "1, 0.1"),
    ("model.weights", "", "'none', [[[0.1], [0.2]]]"),
    ("model.biases", "model.weights = [[[0.1], [0.2]]]", "[[0]], [[1]]"),
    ("train.loss", "", "'mse', 'half_sse', 'mae', 'huber'"),
    ("train.loss", "", "'none', 'half_sse'"),
    ("train.reduction", "", "'mean', 'sum'"),
    ("train.class_weight", "", "'none', 'balanced'"),
    ("train.label_smoothing", "", "0, 0.2"),
    ("train.optimizer", "", "'sgd', 'adam'"),
    ("train.learning_rate", "", "0.001, 0.01"),
    ("train.layer_rates", "", "[0.001], [0.01]"),
    ("train.momentum", "train.optimizer = 'sgd'", "0, 0.5"),
    ("train.nesterov", "train.optimizer = 'sgd'\ntrain.momentum = 0.5", "true, false"),
    ("train.beta1", "", "0, 0.9"),
    ("train.beta2", "", "0.9, 0.99"),
    ("train.rho", "train.optimizer = 'rmsprop'", "0.9, 0.99"),
    ("train.epsilon", "", "1e-8, 1e-3"),
    ("train.weight_decay", "", "0, 0.1"),
    ("train.schedule", "", "'constant', 'cosine'"),
    ("train.gamma", "train.schedule = 'exponential'", "0.5, 0.9"),
    ("train.step_epochs", "train.schedule = 'step'\ntrain.gamma = 0.5", "1, 2"),
    ("train.warmup_epochs", "", "0, 2"),
    ("train.epochs", "", "0, 1"),
    ("train.steps", "", "1, 3"),
    ("train.epoch_steps", "", "1, 2"),
    ("train.batch_size", "", "4, 'full'"),
    ("train.shuffle", "", "true, false"),
    ("train.clip_norm", "", "'none', 1"),
    ("train.dropout", "model.hidden = [3]", "0, 0.5"),
    ("train.stop_at_loss", "", "0.001, 0.01"),
    ("train.stop_at.val_loss", "", "0.001, 0.01"),
    ("train.stop_at.train_accuracy", "", "0.99, 1"),
    ("train.patience", "", "1, 2"),
    ("train.patience_metric", "train.patience = 1", "'val_loss', 'train_loss'"),
    ("train.seeds", "", "1, 2, [1]"),
    ("train.seed", "", "0, 3"),
    ("train.precision", "", "'f32', 'f64'"),
    ("train.derivative_at", "", "'input', 'output'"),
];

fn table(ids: std::ops::Range<u32>) -> String {
    let mut text = "id,gappy,code,site,y,two,three\n".to_string();
    for id in ids {
        let gappy = if id % 5 == 0 { String::new() } else { (id % 7).to_string() };
        let (two, three) = (["a", "a", "b"][id as usize % 3], ["p", "q", "r", "p"][id as usize % 4]);
        text += &format!("{},{gappy},{},{},{}.5,{two},{three}\n", f64::from(id) / 64.0, id % 3, id % 9, id * id % 13);
    }
    text
}

/// Each axis is a group of cases, which can set what `[sweep]` cannot, or else a plain one. Gives their keys too.
fn draw(stream: &mut Stream) -> (String, Vec<&'static str>) {
    let mut pick = |len: usize| (stream.uniform() * len as f64) as usize;
    let source: String = SOURCES[pick(SOURCES.len())].lines().map(|line| format!("data.{line}\n")).collect();
    let mut lines: BTreeSet<String> = [source].into();
    let goals =
        ["", "", "", "train.stop_at_loss = 1e-9", "search.metric = 'val_accuracy'", "search.metric = 'train_rmse'"];
    lines.insert(goals[pick(goals.len())].into());
    let mut keys = Vec::new();
    // Most settings cannot matter, so one axis in three is of those that are likeliest to.
    let likely = [
        "data.features",
        "data.missing",
        "data.drop",
        "model.output",
        "train.stop_at_loss",
        "data.fold",
        "train.seeds",
    ];
    let likely: Vec<_> = AXES.iter().filter(|axis| likely.contains(&axis.0)).collect();
    for (place, &(key, needs, values)) in
        [likely[pick(likely.len())], &AXES[pick(AXES.len())]].into_iter().enumerate().skip(pick(2))
    {
        keys.push(key);
        lines.insert(needs.into());
        if pick(2) == 0 && !["data.fold", "train.seeds"].contains(&key) {
            lines.insert(format!("sweep.{key} = [{values}]"));
            continue;
        }
        let values: toml::Table = format!("all = [{values}]").parse().unwrap();
        for (case, value) in values["all"].as_array().unwrap().iter().enumerate() {
            lines.insert(format!("cases.axis{place}.case{case}.{key} = {value}"));
        }
    }
    if !keys.contains(&"train.steps") {
        lines.insert("train.epochs = 1".into());
    }
    (lines.into_iter().map(|line| line + "\n").collect(), keys)
}

/// `[row, output]`, with a column for each class.
fn targets(fold: &Fold, rows: &[u32]) -> Array2<f64> {
    let rows: Vec<usize> = rows.iter().map(|&row| row as usize).collect();
    match fold.targets() {
        TargetValues::Numbers(numbers) => numbers.select(Axis(0), &rows),
        TargetValues::Classes { of_row, names } => Array2::from_shape_fn((rows.len(), names.len()), |(row, class)| {
            f64::from(of_row[rows[row]] as usize == class)
        }),
    }
}

fn content(fold: &Fold, rows: &[u32]) -> BTreeSet<String> {
    let (encoding, inputs) = (fold.encoding(), fold.inputs_of(rows));
    let firsts = inputs.column(0).mapv(|input| input / encoding.factor[0] + encoding.shift[0]);
    firsts
        .iter()
        .zip(targets(fold, rows).rows())
        .map(|(first, targets)| format!("{:.6} {targets}", first + 1000.0))
        .collect()
}

/// The names of the formulas that give the run's loss on `score`'s rows.
fn formulas(sweep: &Sweep, result: RunResult, score: Score) -> BTreeSet<String> {
    let (run, fold) = (result.run, result.run.data().unwrap());
    let (recipe, rows) = (&run.config.spec().unwrap().recipe, &fold.rows[score.split as usize]);
    let parameters = Options::default().with_runner(&|_| {}, None, |runner| runner.parameters(&sweep.results, run));
    let inputs = fold.inputs_of(rows);
    let mut outputs =
        crate::nn::predict(&recipe.architecture, recipe.precision, &parameters.unwrap().unwrap(), inputs.view(), None);
    let (wanted, trained_on) = (targets(&fold, rows), targets(&fold, &fold.rows[0]));
    if outputs.ncols() < wanted.ncols() {
        outputs = ndarray::concatenate![Axis(1), 1.0 - &outputs, outputs];
    }
    let (means, deviations) = (trained_on.mean_axis(Axis(0)).unwrap(), trained_on.std_axis(Axis(0), 0.0));
    let ones = ndarray::Array1::ones(rows.len());
    let balanced = wanted.dot(&means.mapv(|share| 1.0 / (share * means.len() as f64)));
    let weightings = [
        ("plain".to_string(), wanted.clone(), ones.clone()),
        (format!("standardised by {deviations:.9}"), (&wanted - &means) / &deviations, ones),
        (format!("balanced by {means:.9}"), wanted, balanced),
    ];
    let mut names = BTreeSet::new();
    for (weighting, wanted, weights) in weightings {
        let (errors, units) = (&outputs - &wanted, wanted.ncols() as f64);
        let squares = errors.mapv(|error| error * error);
        let log_likelihoods = &wanted * outputs.ln();
        let terms = [
            ("mse", &squares / units),
            ("half_sse", &squares / 2.0),
            ("half_sse of one unit for two classes", &squares / 4.0),
            ("mae", errors.abs() / units),
            (
                "huber",
                errors.mapv(|error| if error.abs() < 1.0 { error * error / 2.0 } else { error.abs() - 0.5 }) / units,
            ),
            ("binary", -(&log_likelihoods + (1.0 - &wanted) * (1.0 - &outputs).ln()) / units),
            ("categorical", -log_likelihoods),
        ];
        for (loss, terms) in terms {
            let sum = terms.sum_axis(Axis(1)).dot(&weights);
            for (reduction, value) in [("sum", sum), ("mean", sum / rows.len() as f64)] {
                if (value / result.score(score).unwrap() - 1.0).abs() < 1e-4 {
                    names.insert(format!("{reduction} {loss}, {weighting}"));
                }
            }
        }
    }
    assert!(!names.is_empty(), "no formula gives {:?}", result.score(score));
    names
}

/// Gives whether a ranking had several configurations.
fn assert_comparable(sweep: &Sweep, toml: &str) -> bool {
    let objective = sweep.plan().objective;
    let mut has_rivals = false;
    for ranking in sweep.rankings() {
        let (mut all_rows, mut thresholds, mut shared) = (BTreeSet::new(), BTreeSet::new(), BTreeMap::new());
        for ranked in ranking.iter() {
            let score = match objective {
                Objective::Mean(score) => score,
                _ => ranked.configuration.stops_at().unwrap_or(Score::TRAIN_LOSS),
            };
            let mut own_rows = BTreeSet::new();
            for result in ranked.configuration.runs() {
                let fold = result.run.data().unwrap();
                let rows = content(&fold, &fold.rows[score.split as usize]);
                if score.metric == Metric::Loss {
                    let own = formulas(sweep, result, score);
                    let common = shared.entry(rows.clone()).or_insert(own.clone());
                    assert!(!common.is_disjoint(&own), "{common:?} is ranked with {own:?} in\n{toml}");
                    common.retain(|formula| own.contains(formula));
                }
                if objective == Objective::Epochs {
                    let settings = result.settings().to_string();
                    thresholds.extend(settings.lines().filter(|line| line.contains("stop_at")).map(String::from));
                }
                own_rows.insert(rows);
            }
            all_rows.insert(own_rows);
        }
        assert!(all_rows.len() == 1, "different rows are ranked together in\n{toml}");
        assert!(thresholds.len() <= 1, "{thresholds:?} are ranked together in\n{toml}");
        has_rivals |= ranking.iter().len() > 1;
    }
    has_rivals
}

#[test]
fn runs_share_a_ranking_only_if_their_metric_is_one_function_of_the_same_rows() {
    let folder = tempfile::tempdir().unwrap();
    for (name, ids) in [("t.csv", 0..45), ("other.csv", 3..48), ("test.csv", 50..62), ("test_too.csv", 51..63)] {
        std::fs::write(folder.path().join(name), table(ids)).unwrap();
    }
    let (mut swept, mut shared, mut parted_further) = (BTreeSet::new(), 0, 0);
    for seed in 0..10 * SWEEPS {
        let (toml, keys) = draw(&mut Stream::new(seed, Purpose::Search, 0));
        // Later draws serve only the settings that apply too seldom to have been swept yet.
        if seed >= SWEEPS && keys.iter().all(|key| swept.contains(key)) {
            continue;
        }
        // Many draws set what does not apply to their data.
        let Ok(plan) = Experiment::from_toml_in(&toml, folder.path()).and_then(Plan::new) else { continue };
        parted_further += usize::from(plan.comparable_within.as_ref() != Some(&plan.per));
        let sweep = Sweep::run(plan.with_recording(Default::default()), &Options::default(), |_| {}).unwrap();
        shared += usize::from(assert_comparable(&sweep, &toml));
        swept.extend(keys);
    }
    let schema: serde_json::Value = serde_json::from_str(&crate::schema()).unwrap();
    let keys = schema["properties"]["sweep"]["properties"].as_object().unwrap().keys().filter(|key| key.contains('.'));
    // Some of its metrics stand for all.
    let keys = keys.filter(|key| !key.starts_with("train.stop_at") || AXES.iter().any(|axis| axis.0 == *key));
    assert_eq!(keys.filter(|key| !swept.contains(key.as_str())).collect::<Vec<_>>(), [""; 0], "these were never swept");
    assert!(
        shared > 200 && parted_further > 100,
        "{shared} shared a ranking, and {parted_further} were parted further"
    );
}
