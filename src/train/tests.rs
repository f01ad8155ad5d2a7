//! Seeded properties of the engine as a whole.

use std::sync::atomic::AtomicBool;

use strum::{IntoEnumIterator, VariantNames};

use super::*;
use crate::config::Experiment;
use crate::math::Level;
use crate::math::random::{Purpose, Stream};
use crate::nn::{Activation, BIAS, Bias, Init, Optimizer};
use crate::plan::{Plan, Run};

const HEADS: [&str; 9] = [
    "data.generator='teacher' train.loss='mse'",
    "data.generator='teacher' train.loss='huber' data.scale_target=true",
    "data.generator='linear' train.loss='mae' model.output='tanh'",
    "data.generator='linear' train.loss='half_sse' model.output='silu'",
    "data.generator='moons' train.class_weight='balanced'",
    "data.generator='moons' model.output='softmax'",
    "data.generator='blobs' train.class_weight='balanced'",
    "data.generator='blobs' train.loss='mse'",
    "data.generator='blobs' model.output='sigmoid'",
];

fn pick<'a>(stream: &mut Stream, choices: &[&'a str]) -> &'a str {
    choices[stream.below(choices.len())]
}

/// `settings` has spaces between them, and none within.
fn plan(settings: &str) -> Plan {
    let experiment = Experiment::from_toml(&settings.split_whitespace().collect::<Vec<_>>().join("\n"), &[]);
    experiment.and_then(Plan::new).unwrap_or_else(|error| panic!("{error}"))
}

fn random_model(stream: &mut Stream, case: usize) -> String {
    let activations = [Activation::VARIANTS[case % Activation::VARIANTS.len()], pick(stream, Activation::VARIANTS)];
    let mut widths = [1 + stream.below(20), 1 + stream.below(6)];
    let depth = 1 + stream.below(2);
    let residual = if depth == 2 && stream.below(2) == 0 {
        widths[1] = widths[0];
        "model.residual=true"
    } else {
        ""
    };
    let scales = pick(stream, &["", "", "model.layer_scales=0.7", "model.layer_scales.0=2"]);
    let (bias, reduction) = (pick(stream, &["true", "true", "false", "'frozen'"]), pick(stream, &["mean", "sum"]));
    let shape =
        format!("model.hidden={:?} model.activation={:?}", &widths[..depth], &activations[..depth]).replace(", ", ",");
    format!(
        "{} {shape} {residual} {scales} model.bias={bias} train.reduction='{reduction}' data.inputs={}",
        HEADS[case / 9 % 9],
        2 + stream.below(4)
    )
}

/// Pauses at every so many epochs.
struct Pauses(u32);

impl Monitor for Pauses {
    fn repacks(&mut self, epoch: u32, _: usize) -> bool {
        epoch.is_multiple_of(self.0)
    }
}

/// After each pause the runs that are left change lanes, and are split into packs of at most `size`.
fn train(
    runs: &[Run],
    level: Level,
    size: usize,
    mut pauses: Pauses,
    recording: Recording,
    init: Option<&Init>,
) -> Vec<(Evaluation, Curve)> {
    let (spec, interrupt) = (runs[0].config.spec().unwrap(), &AtomicBool::new(false));
    let job = Job {
        level,
        recipe: &spec.recipe,
        recording,
        longer_budgets: &[],
        until: u32::MAX,
        ends_at_until: false,
        keeps_fold_sums: false,
        keeps_parameters: true,
        interrupt,
    };
    let folds: Vec<_> = runs.iter().map(|run| run.data().unwrap()).collect();
    let mut states = vec![None; runs.len()];
    let mut curves = vec![Curve::default(); runs.len()];
    let mut evaluations = vec![None; runs.len()];
    let mut live: Vec<usize> = (0..runs.len()).collect();
    while !live.is_empty() {
        for pack in live.chunks(size) {
            let member = |&run: &usize| Member {
                hyperparameters: runs[run].config.hyperparameters(),
                seed: runs[run].seed,
                fold: &folds[run],
                init: init.unwrap_or(&spec.init),
                state: states[run].take(),
            };
            let segments = advance(&job, pack.iter().map(member).collect(), &mut pauses).unwrap();
            for (&run, Segment { stage, mut curve }) in pack.iter().zip(segments) {
                let earlier = std::mem::take(&mut curves[run]);
                curve.retain(|epoch| !earlier.epochs.contains(&epoch));
                curve.epochs.splice(0..0, earlier.epochs);
                curve.values.splice(0..0, earlier.values);
                curves[run] = curve;
                states[run] = stage.state().cloned();
                evaluations[run] = stage.evaluation().cloned();
            }
        }
        live.retain(|&run| evaluations[run].is_none());
        live.reverse();
    }
    evaluations.into_iter().flatten().zip(curves).collect()
}

#[test]
fn gradients_match_finite_differences() {
    let mut stream = Stream::new(3, Purpose::Search, 0);
    for case in 0..81 {
        let common = format!(
            "{} data.rows=13 model.init='normal' model.init_std=0.6 train.optimizer='sgd' train.batch_size='full'",
            random_model(&mut stream, case)
        );
        let [measuring, stepping] =
            [0, 1].map(|epochs| plan(&format!("{common} train.learning_rate=1e-3 train.epochs={epochs}")));
        let spec = stepping.config(0).spec().unwrap();
        let start = spec.init.values(&spec.recipe.architecture.parameters(), 0);
        let from = |plan: &Plan, parameters: &[f64]| {
            train(
                &[plan.run(0)],
                Level::available()[0],
                1,
                Pauses(u32::MAX),
                Recording::default(),
                Some(&Init::Given(parameters.into())),
            )
            .remove(0)
            .0
        };
        let stepped = from(&stepping, &start).parameters.unwrap();
        let architecture = &spec.recipe.architecture;
        let is_learned = architecture.parameters().into_iter().flat_map(|parameter| {
            vec![parameter.name != BIAS || architecture.bias == Bias::Learned; parameter.count()]
        });
        for (place, is_learned) in is_learned.enumerate() {
            let loss_at = |shift: f64| {
                let mut moved = start.clone();
                moved[place] += shift;
                from(&measuring, &moved).scores[Score::TRAIN_LOSS]
            };
            let [below, here, above] = [-1e-6, 0.0, 1e-6].map(loss_at);
            let has_kink = ((above - here) - (here - below)).abs() > 1e-9;
            let expected = if is_learned { (above - below) / 2e-6 } else { 0.0 };
            let gradient = (start[place] - stepped[place]) / 1e-3;
            assert!(
                has_kink || (gradient - expected).abs() < 1e-6 * (1.0 + expected.abs()),
                "{common}: {gradient} at {place}, not {expected}"
            );
        }
    }
}

#[test]
fn a_run_has_the_same_bits_alone_in_a_pack_repacked_and_at_every_level() {
    const NORMS: [&str; 5] = ["", "", "model.norm='layer'", "model.norm='rms'", "model.norm='batch'"];
    const OPTIONS: &[&str] = &[
        "model.init='orthogonal' model.init_scale=1.5",
        "train.dropout=0.3",
        "train.clip_norm=0.5",
        "train.weight_decay=0.01",
        "train.schedule='cosine' train.warmup_epochs=2",
        "train.patience=2",
        "train.stop_at_loss=0.3",
        "data.seed='run'",
        "train.derivative_at='output'",
        "train.precision='f32'",
    ];
    let (mut stream, mut statuses) = (Stream::new(4, Purpose::Search, 0), Vec::new());
    for case in 0..81 {
        let mut options: Vec<_> = OPTIONS.iter().copied().filter(|_| stream.below(3) == 0).collect();
        options.push(NORMS[case % NORMS.len()]);
        if [4, 5, 6, 8].contains(&(case / 9)) && stream.below(2) == 0 {
            options.push("sweep.train.label_smoothing=[0.1,0.3]");
        }
        let optimizer = if case % 4 == 0 || case % 8 == 2 { "sgd" } else { pick(&mut stream, Optimizer::VARIANTS) };
        let settings = format!(
            "{} {} {} train.optimizer='{optimizer}' train.batch_size={} data.rows=75 data.validation=0.2 train.epochs=7 \
             train.seeds=3 sweep.train.learning_rate=[0,1e-3,1e-2,0.1,10,1e30,1e300]",
            random_model(&mut stream, case),
            options.join(" "),
            if case % 4 == 0 { "train.momentum=0.9 train.nesterov=true" } else { "" },
            pick(&mut stream, &["'full'", "7", "32"]),
        );
        let plan = plan(&settings);
        let mut runs: Vec<Run> = plan.runs().collect();
        runs.sort_by_key(|run| run.seed);
        let levels = Level::available();
        // Sharpness takes a hundred times as long as the rest, and the last level may emulate its arithmetic.
        let has_sharpness = case % if case % levels.len() + 1 == levels.len() { 41 } else { 10 } == 0;
        let extras = Extra::iter().filter(|&extra| extra != Extra::Sharpness || has_sharpness).collect();
        let everything = Recording { points: CurvePoints::All, extras };
        let described = |results: &[(Evaluation, Curve)], has_curves: bool| -> Vec<String> {
            let describe = |(evaluation, curve): &_| format!("{evaluation:?} {:?}", has_curves.then_some(curve));
            results.iter().map(describe).collect()
        };
        let alone = train(&runs, levels[0], 1, Pauses(u32::MAX), everything, None);
        statuses.extend(alone.iter().map(|(evaluation, _)| evaluation.outcome.status));
        let other_level = levels[case % levels.len()];
        for (level, size, pauses, recording) in [
            (levels[0], runs.len(), u32::MAX, everything),
            (levels[0], 7, u32::MAX, Recording::default()),
            (other_level, 5, 2, everything),
            (other_level, 1, 3, Recording::default()),
        ] {
            let has_curves = recording == everything;
            let other = described(&train(&runs, level, size, Pauses(pauses), recording, None), has_curves);
            for (other, alone) in other.iter().zip(described(&alone, has_curves)) {
                assert!(
                    *other == alone,
                    "{settings}\nin packs of {size} at {}:\n{other:.900}\n{alone:.900}",
                    level.name()
                );
            }
        }
    }
    for status in [Status::Done, Status::Converged, Status::Stopped, Status::Diverged] {
        assert!(statuses.contains(&status), "no run was {status}");
    }
}

#[test]
fn large_batches_wide_layers_and_skipped_zeros_give_the_same_bits_in_both_arrangements() {
    for settings in [
        "data.generator='teacher' data.rows=4000 data.inputs=50 model.hidden=[270] train.batch_size='full'",
        "data.generator='blobs' data.rows=300 data.inputs=5 model.hidden=[150,140] train.batch_size=70",
        "data.generator='teacher' data.rows=4000 model.hidden=[9] model.norm='batch' train.batch_size='full'",
        "data.generator='teacher' data.rows=99 data.inputs=50 model.hidden=[140,140] model.residual=true \
         model.norm='layer' train.optimizer='muon' train.batch_size=60",
    ] {
        let plan = plan(&format!(
            "{settings} train.precision='f32' train.epochs=2 sweep.train.learning_rate=[0.01,1e19,1e36,1e38]"
        ));
        let runs: Vec<Run> = plan.runs().collect();
        let extras = Extras::from_iter([Extra::GradNorm, Extra::LayerGradNorms, Extra::LayerActivationSds]);
        let recording = Recording { points: CurvePoints::All, extras };
        let [alone, packed] = [1, 4].map(|size| {
            let results = train(&runs, Level::available()[0], size, Pauses(u32::MAX), recording, None);
            assert!(results[0].0.parameters.is_some() && results[3].0.parameters.is_none());
            format!("{results:?}")
        });
        assert!(alone == packed, "{settings}");
    }
}
