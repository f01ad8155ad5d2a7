//! Typed access to plans, rankings, curves and models. Expected numbers come from algebra.

use std::path::Path;

use gradsweep::{
    Dialect, Error, Experiment, Method, Metric, Model, Objective, Options, Plan, Score, Split, Status, Submission,
    Sweep,
};

/// One weight, from 0, learns y = 2x. Each epoch multiplies the error by 1 - 2 x rate, and the loss is its square.
const LINE: &str = r#"
data = { x = [[-1], [1]], y = [-2, 2] }
model = { init = 0, bias = false }
train = { optimizer = "sgd", batch_size = "full", epochs = 3 }
sweep.train.learning_rate = [0.125, 1e200, 0.25]
"#;

fn plan(overrides: &[&str]) -> Plan {
    Plan::new(Experiment::from_toml(LINE, overrides).unwrap()).unwrap()
}

fn run(overrides: &[&str], options: &Options) -> Sweep {
    Sweep::run(plan(overrides), options, |_| ()).unwrap()
}

fn into(out: &Path) -> Options {
    Options { out: Some(out.into()), ..Options::default() }
}

#[test]
fn a_plan_describes_itself() {
    let plan = plan(&["search.halving=2", "search.min_epochs=1", "train.epochs=5"]);
    let axis = plan.axes().next().unwrap();
    assert_eq!((axis.name(), axis.value_count(), axis.zipped_with()), ("train.learning_rate", Some(3), None));
    assert_eq!(axis.values().map(|value| value.as_number().unwrap()).collect::<Vec<_>>(), [0.125, 1e200, 0.25]);
    assert_eq!((plan.method(), plan.objective()), (Method::Grid, Objective::Mean(Score::TRAIN_LOSS)));
    assert_eq!((plan.halving_factor(), plan.halving_rounds(), plan.most_epochs()), (Some(2), vec![1, 2, 4], 5));
    let data = plan.datasets().next().unwrap();
    assert_eq!((data.task(), data.inputs(), data.rows(Split::Train), data.rows(Split::Val)), ("regression", 1, 2, 0));
    assert_eq!(data.naive_score(Split::Train), Some((Score { split: Split::Train, metric: Metric::Rmse }, 2.0)));
}

#[test]
fn each_group_is_ranked() {
    let sweep = run(&["sweep.train.epochs=[1, 2]", "search.per=train.epochs", "train.seeds=2"], &Options::default());
    let mut rows = Vec::new();
    for row in sweep.rankings().flat_map(|ranking| ranking.iter()) {
        let (configuration, loss) = (row.configuration, Score::TRAIN_LOSS);
        let values: Vec<f64> = configuration.values().map(|value| value.unwrap().as_number().unwrap()).collect();
        rows.push((row.rank, row.wins, values, configuration.mean(loss).unwrap(), configuration.deviation(loss)));
        assert_eq!(configuration.count(Status::Diverged), if row.rank == 3 { 2 } else { 0 });
    }
    let expected = [
        (1, true, vec![0.25, 1.0], 1.0, Some(0.0)),
        (2, false, vec![0.125, 1.0], 2.25, Some(0.0)),
        (3, false, vec![1e200, 1.0], f64::INFINITY, None),
        (1, true, vec![0.25, 2.0], 0.25, Some(0.0)),
        (2, false, vec![0.125, 2.0], 1.265625, Some(0.0)),
        (3, false, vec![1e200, 2.0], f64::INFINITY, None),
    ];
    assert_eq!(rows, expected);
    let counts: Vec<_> = sweep.counts().filter(|(_, runs)| *runs > 0).collect();
    assert_eq!(counts, [(Status::Done, 8), (Status::Diverged, 4)]);
    assert!(sweep.find("best").unwrap_err().to_string().contains("several winners"));
}

#[test]
fn a_score_is_parsed_from_its_heading() {
    assert_eq!("test_r2".parse::<Score>().unwrap(), Score { split: Split::Test, metric: Metric::R2 });
    assert!("r2".parse::<Score>().unwrap_err().to_string().contains("`r2` is not a score"));
}

#[test]
fn a_setting_that_does_not_apply_has_no_value() {
    let sweep = run(&[r#"sweep.train.optimizer=["sgd", "adam"]"#, "sweep.train.momentum=[0.5]"], &Options::default());
    for run in sweep.runs() {
        let is_sgd = run.configuration().value("train.optimizer").unwrap().as_text() == Some("sgd");
        let momentum = run.configuration().value("train.momentum").map(|value| value.to_string());
        assert_eq!(momentum.as_deref(), is_sgd.then_some("0.5"));
        assert_eq!(run.axis("train.momentum").unwrap(), if is_sgd { "0.5" } else { "none" });
    }
    assert_eq!(sweep.finished(), 6);
}

#[test]
fn the_settings_of_a_run_make_it_again() {
    let sweep = run(&["train.stop_at_loss=0.3"], &Options::default());
    let best = sweep.find("best").unwrap();
    assert_eq!((best.typed_status(), best.epochs(), best.steps(), best.best_epoch()), (Status::Converged, 2, 2, None));
    let settings = best.settings();
    assert_eq!(settings.get("model.bias").unwrap().as_bool(), Some(false));
    assert_eq!(settings.get("data.y").unwrap().as_list().unwrap()[0].as_number(), Some(-2.0));
    let alone = Plan::new(Experiment::from_toml(&settings.to_string(), &[]).unwrap()).unwrap();
    let again = Sweep::run(alone, &Options::default(), |_| ()).unwrap();
    assert_eq!(again.runs().map(|run| run.id()).collect::<Vec<_>>(), [best.id()]);
}

#[test]
fn curves_are_read_and_replayed() {
    let sweep = run(&["output.curve_points=2", r#"output.record=["weights", "grad_norm"]"#], &Options::default());
    let best = sweep.find("best").unwrap();
    let stored = best.curve().unwrap();
    assert_eq!(stored.columns(), ["train_loss", "train_rmse", "train_mae", "train_r2", "grad_norm", "weight_0_0_0"]);
    assert_eq!((stored.epochs(), stored.score(Score::TRAIN_LOSS)), (&[0, 3][..], Some(vec![4.0, 0.0625])));
    assert_eq!(stored.score(Score::VAL_LOSS), None);

    let replayed = best.replay(&Options::default(), |_| ()).unwrap();
    assert_eq!(replayed.epochs(), [0, 1, 2, 3]);
    assert_eq!(replayed.column("weight_0_0_0").unwrap(), [0.0, 1.0, 1.5, 1.75]);
    assert_eq!(replayed.column("grad_norm").unwrap(), [4.0, 2.0, 1.0, 0.5]);
}

#[test]
fn the_curves_of_a_sweep_share_their_columns() {
    let sweep = run(&["sweep.model.bias=[false, true]", "output.record=weights"], &Options::default());
    let curves: Vec<_> = sweep.curves().map(Result::unwrap).collect();
    assert_eq!(curves.len(), 6);
    for (run, curve) in curves {
        let has_bias = run.configuration().value("model.bias").unwrap().as_bool().unwrap();
        assert_eq!(curve.column("bias_0_0").unwrap()[0].is_nan(), !has_bias);
        assert_eq!(curve.epochs().last(), Some(&run.epochs()));
    }
}

#[test]
fn a_model_is_saved_loaded_and_applied() {
    let (folder, options) = (tempfile::tempdir().unwrap(), Options::default());
    let sweep = run(&[], &options);
    let best = sweep.find("best").unwrap();
    let model = best.model(&options, |_| ()).unwrap();
    let [file, data] = ["line.safetensors", "new.csv"].map(|name| folder.path().join(name));
    model.save(&file).unwrap();
    std::fs::write(&data, "4\n-8\n").unwrap();
    let mut csv = Vec::new();
    Model::load(&file).unwrap().predict_to_csv(&data, &Dialect::default(), &[], &mut csv).unwrap();
    assert_eq!(String::from_utf8(csv).unwrap(), "prediction\n7.0\n-14.0\n");

    // With no validation rows there is nothing more to train on.
    let refit = best.refit(&options, |_| ()).unwrap();
    assert_eq!((refit.model, refit.rows, refit.epochs), (model.clone(), 2, 3));
    assert_eq!(refit.scores[0], (Score::TRAIN_LOSS, Some(0.0625)));

    assert!(matches!(model.save(folder.path().join("line.pt")), Err(Error::Invalid(_))));
    let diverged = sweep.runs().find(|run| run.typed_status() == Status::Diverged).unwrap();
    assert!(diverged.model(&options, |_| ()).unwrap_err().to_string().contains("diverged, so there is no model"));
}

#[test]
fn shards_are_merged_and_the_estimate_follows() {
    let folder = tempfile::tempdir().unwrap();
    let [first, second] = ["first", "second"].map(|name| folder.path().join(name));
    let seeds = ["train.seeds=40"];
    let left = |options: &Options| Sweep::estimate(plan(&seeds), options).unwrap().to_train;
    assert_eq!(left(&into(&first)), 120);
    let part = run(&seeds, &Options { shard: "0/2".parse().ok(), ..into(&first) });
    assert!(!part.is_complete());
    assert_eq!(left(&into(&first)), 120 - part.trained());
    let submission = Submission::new(plan(&seeds), &into(&first), 2, "gradsweep", &[]).unwrap();
    assert_eq!(submission.missing_shards(), [1]);

    run(&seeds, &Options { shard: "1/2".parse().ok(), ..into(&second) });
    let whole = Sweep::merge(&first, &[second], &Options::default(), |_| ()).unwrap();
    assert_eq!((whole.finished(), whole.winners()[0].len()), (120, 40));
    assert_eq!((left(&into(&first)), left(&Options { fresh: true, ..into(&first) })), (0, 120));
}

#[test]
fn a_submission_needs_a_folder_and_shards() {
    for (options, shards) in [(Options::default(), 2), (into(Path::new("unwritten")), 0)] {
        assert!(matches!(Submission::new(plan(&[]), &options, shards, "gradsweep", &[]), Err(Error::Invalid(_))));
    }
}

#[test]
fn an_updated_baseline_holds_the_results() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("line.toml");
    std::fs::write(&file, format!("{LINE}baseline.path = 'baseline.csv'")).unwrap();
    let plan = |overrides: &[&str]| Plan::new(Experiment::load(&file, overrides).unwrap()).unwrap();
    let passes = |overrides| Sweep::check(plan(overrides), &Options::default(), |_| ()).unwrap()[0].passed();
    assert!(!passes(&[]));
    Sweep::update_baseline(plan(&[]), &Options::default(), |_| ()).unwrap();
    assert!(passes(&[]) && !passes(&["train.epochs=2"]));
}

/// The ledger is as version 0.1.0 writes it, with the XXH3 of no bytes.
#[test]
fn no_report_outlives_its_tables() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("report.html");
    run(&[], &into(folder.path()));
    std::fs::write(&page, "").unwrap();
    std::fs::write(folder.path().join(".report-files"), "2d06800538d394c2 report.html\n").unwrap();
    run(&["train.epochs=2"], &into(folder.path()));
    assert_eq!(std::fs::read(&page).ok().map(|bytes| bytes.is_empty()), cfg!(feature = "report").then_some(false));
}
