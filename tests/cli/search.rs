//! Random, Sobol and TPE searches, and successive halving.

use std::collections::HashSet;

use crate::background::assert_survives_kills;
use crate::resume::GRID;
use crate::support::{Row, Sandbox, column, number, project};

const METHODS: [&str; 3] = ["random", "sobol", "tpe"];
const HALVING: &str = "halving = 3\nmin_epochs = 2\n";

const SPACE: &str = r#"
data = { generator = "spirals", rows = 120, noise = 0.05, validation = 0.25 }
model.hidden = [4]
train = { epochs = 18, batch_size = 16, seeds = 2 }
output = { report = false, run_folders = false }
[sweep]
model.hidden.0 = { log = [2, 16] }
train.optimizer = ["sgd", "adam"]
train.momentum = { linear = [0, 0.9] }
train.learning_rate = { log = [1e-3, 1] }
"#;

fn searching(space: &str, method: &str, trials: usize) -> String {
    format!("{space}\n[search]\nmethod = '{method}'\ntrials = {trials}\n")
}

fn runs_of(experiment: &str) -> Vec<Row> {
    let sandbox = Sandbox::with(experiment);
    sandbox.ok("run e.toml --out out");
    sandbox.table("out/runs.csv")
}

fn distinct(rows: &[Row], name: &str) -> usize {
    column(rows, name).into_iter().collect::<HashSet<_>>().len()
}

fn with_status(rows: &[Row], status: &str) -> Vec<Row> {
    rows.iter().filter(|row| row["status"] == status).cloned().collect()
}

#[test]
fn each_method_gives_the_same_bytes_on_one_thread_and_on_two_with_kills() {
    for method in METHODS {
        assert_survives_kills(&Sandbox::with(&searching(SPACE, method, 40)), 3);
    }
}

#[test]
fn so_does_halving_over_each_method() {
    assert_survives_kills(&Sandbox::with(&format!("{GRID}[search]\n{HALVING}").replace("rows = 40", "rows = 900")), 3);
    for method in METHODS {
        assert_survives_kills(&Sandbox::with(&(searching(SPACE, method, 40) + HALVING)), 3);
    }
}

#[test]
fn trials_are_distinct_and_follow_the_seed_and_not_the_threads() {
    for (method, trials) in METHODS.into_iter().flat_map(|method| [(method, 10), (method, 25)]) {
        let sandbox = Sandbox::with(&searching(SPACE, method, trials));
        sandbox.ok("run e.toml --out one --jobs 1");
        sandbox.ok("run e.toml --out four --jobs 4");
        sandbox.assert_same_tables("one", "four");
        assert_eq!(distinct(&sandbox.table("one/runs.csv"), "config"), trials);
        sandbox.ok("run e.toml --out one --set search.seed=1").says("and reused 0 ");
    }
}

#[test]
fn raising_trials_keeps_the_earlier_ones() {
    for method in METHODS {
        // For TPE, 7 is within the random start and 17 is within a batch.
        let (sandbox, mut earlier) = (Sandbox::with(&searching(SPACE, method, 30)), Vec::new());
        for trials in [7, 17, 30] {
            let work = format!("Trained {} runs and reused {} ", 2 * trials - earlier.len(), earlier.len());
            sandbox.ok(&format!("run e.toml --out raised --set search.trials={trials}")).says(&work);
            let runs = sandbox.table("raised/runs.csv");
            assert_eq!(runs[..earlier.len()], earlier);
            earlier = runs;
        }
        sandbox.ok("run e.toml --out whole");
        sandbox.assert_same_tables("whole", "raised");
    }
}

#[test]
fn draws_honour_ranges_cases_zip_exclude_and_conditional_settings() {
    let space = format!(
        r#"{SPACE}
        train.dropout = [0, 0.1]
        train.weight_decay = [0.001, 0]
        zip = [["train.dropout", "train.weight_decay"]]
        exclude = [{{ train.optimizer = "adam", train.learning_rate = {{ above = 0.03 }} }}]
        [cases.length]
        short.train.epochs = 2
        long.train.epochs = 5
        "#
    );
    for method in METHODS {
        let runs = runs_of(&searching(&space, method, 60));
        assert_eq!(
            ["config", "length", "train.optimizer", "train.dropout"].map(|name| distinct(&runs, name)),
            [60, 2, 2, 2]
        );
        for run in &runs {
            assert_eq!(run["epochs"], if run["length"] == "short" { "2" } else { "5" });
            assert_eq!(run["train.dropout"] == "0", run["train.weight_decay"] == "0.001");
            assert!((2..=16).contains(&run["model.hidden.0"].parse::<u32>().unwrap()));
            let is_adam = run["train.optimizer"] == "adam";
            assert!((1e-3..=if is_adam { 0.03 } else { 1.0 }).contains(&number(run, "train.learning_rate")));
            assert_eq!(run["train.momentum"] == "none", is_adam);
        }
    }
}

#[test]
fn a_small_space_is_exhausted_with_a_notice() {
    for method in METHODS {
        // 2 shapes and 3 rates, with Adam and with SGD at 2 momenta.
        let space = format!("{GRID}train.optimizer = ['sgd', 'adam']\ntrain.momentum = [0, 0.5]");
        let sandbox = Sandbox::with(&searching(&space, method, 50));
        sandbox.ok("run e.toml --out out").says("only 18 different configurations");
        assert_eq!(distinct(&sandbox.table("out/runs.csv"), "config"), 18);
        sandbox.ok("plan e.toml --out out").says("To train: 0.");
    }
}

/// One step from 0 towards 1, after which the loss is (1 - 2 rate)^2.
const ONE_STEP: &str = r#"
data = { x = [[1]], y = [1] }
model = { init = 0, bias = false }
train = { optimizer = "sgd", epochs = 1 }
sweep.train.learning_rate = { log = [1e-6, 100] }
output = { report = false, run_folders = false }
"#;

fn trials_per_decade(runs: &[Row]) -> [usize; 8] {
    let decade = |run: &Row| (number(run, "train.learning_rate").log10() + 6.0) as usize;
    std::array::from_fn(|place| runs.iter().filter(|run| decade(run) == place).count())
}

#[test]
fn sobol_fills_a_log_range_evenly_and_random_roughly() {
    assert_eq!(trials_per_decade(&runs_of(&searching(ONE_STEP, "sobol", 64))), [8; 8]);
    // Four standard deviations of a binomial count.
    let counts = trials_per_decade(&runs_of(&searching(ONE_STEP, "random", 800)));
    assert!(counts.iter().all(|count| count.abs_diff(100) < 38), "{counts:?}");
}

#[test]
fn tpe_gathers_at_the_optimum() {
    let counts = trials_per_decade(&runs_of(&searching(ONE_STEP, "tpe", 80)));
    assert!(counts[5] > 30, "chance would put 10 trials between 0.1 and 1: {counts:?}");
}

#[test]
fn a_tpe_search_over_data_settings_opens_without_its_data() {
    let space = "data = { path = 'iris.csv', target = -1 }\ntrain.epochs = 2\nsweep.data.scale = { log = [0.1, 10] }";
    let sandbox = Sandbox::with(&searching(space, "tpe", 20));
    std::fs::copy(project("experiments/data/iris.csv"), sandbox.path("iris.csv")).unwrap();
    sandbox.ok("run e.toml --out out");
    std::fs::remove_file(sandbox.path("iris.csv")).unwrap();
    sandbox.ok("show out").says("20 runs of 20 configurations: 20 done");
}

#[test]
fn halving_keeps_the_best_third_within_each_problem_and_survivors_equal_the_plain_grid() {
    let grid = format!("{GRID}data.noise = [0.1, 0.4]\ntrain.dropout = [0, 0.1, 0.2]\n");
    let sandbox = Sandbox::with(&format!("{grid}[search]\n{HALVING}"));
    sandbox.write("plain.toml", grid);
    sandbox.ok("run e.toml --out halved");
    sandbox.ok("run plain.toml --out plain");
    sandbox.ok("run plain.toml --out first-round --set train.epochs=2");
    let summary = sandbox.table("halved/summary.csv");
    let epochs = [["12"; 2].as_slice(), &["6"; 4], &["2"; 12]].concat();
    assert_eq!(column(&summary, "epochs_median"), epochs.repeat(2));

    let point = |row: &Row| {
        ["data.noise", "model.hidden", "train.learning_rate", "train.dropout"].map(|axis| row[axis].clone())
    };
    let best_six =
        |rows: &[Row]| rows.iter().filter(|row| number(row, "rank") <= 6.0).map(point).collect::<HashSet<_>>();
    assert_eq!(best_six(&summary), best_six(&sandbox.table("first-round/summary.csv")));

    let (runs, plain_runs) = (sandbox.table("halved/runs.csv"), sandbox.table("plain/runs.csv"));
    assert_eq!((with_status(&runs, "done").len(), with_status(&runs, "pruned").len()), (8, 64));
    assert!(with_status(&runs, "done").iter().all(|run| plain_runs.contains(run)));
    let (curves, plain_curves) = (sandbox.read("halved/curves.csv"), sandbox.read("plain/curves.csv"));
    assert_eq!(curves.lines().count(), 1 + 8 * 13 + 16 * 7 + 48 * 3);
    assert!(curves.lines().collect::<HashSet<_>>().is_subset(&plain_curves.lines().collect()));
}

#[test]
fn a_pruned_run_is_continued_and_never_reused_as_finished() {
    let sandbox = Sandbox::with(&format!("{GRID}[search]\n{HALVING}"));
    sandbox.write("plain.toml", GRID);
    sandbox.ok("run plain.toml --out plain");
    sandbox.ok("run e.toml --out halved");
    sandbox.ok("run e.toml --out out").says("2 done, 10 pruned");
    sandbox.ok("run plain.toml --out out").says("continuing 10 runs").says("Trained 10 runs and reused 2");
    sandbox.assert_same_tables("plain", "out");
    sandbox.ok("run e.toml --out out").says("Trained 0 runs");
    sandbox.assert_same_tables("halved", "out");
    sandbox.ok("run e.toml --out plain").says("replaying 12 finished runs");
    sandbox.assert_same_tables("halved", "plain");
}

#[test]
fn a_pruned_curve_ends_at_its_last_epoch_whatever_was_stored_before() {
    let sandbox = Sandbox::with(&format!("{GRID}[search]\n{HALVING}"));
    sandbox.ok("run e.toml --out out --set output.curve_points=4 --set search.halving=none");
    sandbox.ok("run e.toml --out out --set output.curve_points=0");
    for out in ["out", "whole"] {
        sandbox.ok(&format!("run e.toml --out {out} --set output.curve_points=4"));
    }
    sandbox.assert_same_tables("whole", "out");
}

#[test]
fn scores_at_different_epochs_are_never_ranked_together() {
    // The loss is weight^2, times (1 - 2 rate)^2 in each epoch. A has 0.1 at epoch 3 and 0.3 at epoch 9.
    let (weight, rate) = ((0.1 / 3f64.sqrt()).sqrt(), (1.0 + 3f64.powf(1.0 / 12.0)) / 2.0);
    let sandbox = Sandbox::with(&format!(
        r#"
        data = {{ x = [[1]], y = [0] }}
        model.bias = false
        train = {{ optimizer = "sgd", epochs = 9, learning_rate = 0 }}
        search = {{ halving = 3, min_epochs = 3 }}
        [cases.name]
        A = {{ model.init = {weight}, train.learning_rate = {rate} }}
        B.model.init = {}
        C.model.init = 0.5
        D.model.init = 1
        "#,
        0.2f64.sqrt()
    ));
    sandbox.ok("run e.toml --out out");
    let summary = sandbox.table("out/summary.csv");
    assert_eq!(column(&summary, "name"), ["B", "A", "C", "D"]);
    for (row, loss) in summary.iter().zip([0.2, 0.3, 0.25, 1.0]) {
        assert!((number(row, "train_loss_mean") - loss).abs() < 1e-12, "{row:?}");
    }
    sandbox.ok("show out best").says("name=B");
}

#[test]
fn folds_stay_the_same_in_every_round() {
    let plain = r#"
        data = { generator = "teacher", rows = 31, folds = 3 }
        train = { epochs = 4, batch_size = 4 }
        sweep.train.learning_rate = [0, 0.05]
        output.report = false
    "#;
    let (whole, halved) = (runs_of(plain), runs_of(&format!("{plain}search = {{ halving = 2, min_epochs = 1 }}")));
    assert_eq!(column(&halved, "epochs"), ["1", "1", "1", "4", "4", "4"]);
    // At the rate 0 a loss depends on the fold alone.
    assert_eq!(distinct(&halved[..3], "val_loss"), 3);
    assert_eq!(column(&halved, "val_loss"), column(&whole, "val_loss"));
}
