//! Which configurations are compared, by what numbers, and who wins.

use std::collections::BTreeMap;

use crate::support::{Row, Sandbox, column, number, project};

/// The values of `axis` in each ranking, sorted.
fn rankings(sandbox: &Sandbox, out: &str, axis: &str) -> Vec<Vec<String>> {
    let mut rankings: Vec<Vec<String>> = Vec::new();
    for row in sandbox.table(&format!("{out}/summary.csv")) {
        if row["rank"] == "1" {
            rankings.push(Vec::new());
        }
        rankings.last_mut().unwrap().push(row[axis].clone());
    }
    rankings.iter_mut().for_each(|ranking| ranking.sort());
    rankings
}

#[track_caller]
fn assert_near(row: &Row, name: &str, expected: f64) {
    assert!((number(row, name) / expected - 1.0).abs() < 1e-12, "{name} is {}, not {expected}", row[name]);
}

/// Each epoch multiplies the error by 1 - 2 x rate, so of these rates a larger one is always further.
const LINE: &str = r#"
data = { x = [[-1], [1]], y = [-2, 2] }
model = { init = 0, bias = false }
train = { optimizer = "sgd", batch_size = "full", epochs = 243, stop_at_loss = 1e-9 }
sweep.train.learning_rate = { log = [1e-5, 0.05], count = 27 }
output.report = false
"#;

#[test]
fn runs_that_have_not_converged_go_by_their_loss() {
    let sandbox = Sandbox::with(LINE);
    let rates = |out: &str| {
        sandbox
            .table(&format!("{out}/summary.csv"))
            .iter()
            .map(|row| number(row, "train.learning_rate"))
            .collect::<Vec<_>>()
    };
    sandbox.ok("run e.toml --out grid");
    assert!(rates("grid").is_sorted_by(|a, b| a > b), "{:?}", rates("grid"));
    sandbox.ok("run e.toml --out halved --set search.halving=3 --set search.min_epochs=3");
    assert_eq!(rates("halved"), rates("grid"));
    assert_eq!(sandbox.table("halved/summary.csv")[0]["converged"], "1");

    let tpe = "--set search.method=tpe --set search.trials=60 --set 'sweep.train.learning_rate={log=[1e-9,1e-3]}'";
    sandbox.ok(&format!("run e.toml --out tpe {tpe}"));
    let later = &sandbox.table("tpe/runs.csv")[30..];
    let in_top_decade = later.iter().filter(|run| number(run, "train.learning_rate") > 1e-4).count();
    assert!(in_top_decade > 20, "{in_top_decade} of 30, where chance gives 5");
}

#[test]
fn equal_accuracies_in_a_round_go_by_the_loss() {
    let sandbox = Sandbox::with(&LINE.replace("y = [-2, 2]", "y = ['a', 'b']").replace(", stop_at_loss = 1e-9", ""));
    sandbox.ok("run e.toml --set search.metric=train_accuracy --set search.halving=3 --set search.min_epochs=3");
    let runs = sandbox.table("results/e/runs.csv");
    assert!(column(&runs, "train_accuracy").iter().all(|accuracy| *accuracy == "1.0"));
    assert!(runs.iter().map(|run| number(run, "epochs")).is_sorted());
}

#[test]
fn rankings_part_where_the_rows_differ_and_nowhere_else() {
    let row = |row: u32| {
        format!(
            "{row},{},{},{}.5\n",
            if row.is_multiple_of(4) { "".into() } else { (row % 7).to_string() },
            row % 5,
            row * 3
        )
    };
    let sandbox = Sandbox::with(
        "data = { path = 't.csv', target = 'y', missing = 'drop' }\ntrain.epochs = 2\nsweep.data.features = ['a', 'gappy', 'c']",
    );
    sandbox.write("t.csv", (0..60).fold("a,gappy,c,y\n".to_string(), |text, place| text + &row(place)));
    let printed = sandbox.ok("run e.toml --out out").says("for each data.features");
    assert_eq!(rankings(&sandbox, "out", "data.features"), [vec!["a", "c"], vec!["gappy"]]);
    assert!(!printed.stderr.contains("share a ranking"));
    sandbox.ok("merge out");
    assert_eq!(rankings(&sandbox, "out", "data.features").len(), 2);

    sandbox.ok("run e.toml --out imputed --set data.missing=impute");
    assert_eq!(rankings(&sandbox, "imputed", "data.features").len(), 1);
    sandbox.ok("run e.toml --out told --set 'search.per=[]'").says("the values of `data.features` share a ranking");
    assert_eq!(rankings(&sandbox, "told", "data.features").len(), 1);
}

#[test]
fn rankings_part_where_the_function_differs_and_nowhere_else() {
    let sandbox = Sandbox::with("data.validation = 0.2\ntrain.epochs = 2\nsweep.model.output = ['softmax', 'sigmoid']");
    for (settings, count) in [
        ("data.generator=blobs", 2),
        ("data.generator=blobs --set search.metric=val_accuracy", 1),
        ("data.generator=blobs --set train.loss=mse", 1),
        ("data.generator=moons", 1),
        ("data.generator=moons --set train.loss=half_sse", 2),
    ] {
        sandbox.ok(&format!("run e.toml --out out --set {settings}"));
        assert_eq!(rankings(&sandbox, "out", "model.output").len(), count, "{settings}");
    }
    sandbox.write("e.toml", format!("{LINE}sweep.train.stop_at_loss = [0.1, 1e-3]"));
    sandbox.ok("run e.toml --out out").says("for each train.stop_at_loss");
    assert_eq!(rankings(&sandbox, "out", "train.stop_at_loss"), [["0.1"; 27], ["0.001"; 27]]);
    sandbox.ok("run e.toml --out out --set search.metric=train_loss");
    assert_eq!(rankings(&sandbox, "out", "train.stop_at_loss").len(), 1);
}

/// A network of one frozen weight of 1, which outputs its input whatever it is trained on.
const IDENTITY: &str = "model = { init = 1, bias = false }\ntrain = { learning_rate = 0, epochs = 2, seeds = 2 }\n";

#[test]
fn small_folds_of_numbers_are_scored_as_one_set() {
    let x: Vec<f64> = (0..23).map(|row| f64::from(row * row % 11)).collect();
    let y: Vec<f64> = (0..23).map(|row| f64::from(row) / 2.0 + 0.25).collect();
    let mean = |values: &mut dyn Iterator<Item = f64>| values.sum::<f64>() / 23.0;
    let errors = || x.iter().zip(&y).map(|(x, y)| x - y);
    let (mse, mae) = (mean(&mut errors().map(|error| error * error)), mean(&mut errors().map(f64::abs)));
    let variance = mean(&mut y.iter().map(|y| (y - 5.75) * (y - 5.75)));
    let check =
        |more: &str| format!("[[check]]\nmetric = 'val_rmse'\nequals = {}\ntolerance = 1e-12\n{more}\n", mse.sqrt());
    let checks =
        [check("of = 'mean'"), check("of = 'best'"), check("of = 'mean'\nepoch = 1"), check("of = 'mean'\nepoch = 9")];
    let sandbox = Sandbox::with(&format!("data = {{ x = {x:?}, y = {y:?} }}\n{IDENTITY}{}", checks.concat()));
    for folds in [2, 5, 23] {
        sandbox.ok(&format!("run e.toml --out out --set data.folds={folds}")).says("small folds pooled");
        let summary = &sandbox.table("out/summary.csv")[0];
        for (name, expected) in [("loss", mse), ("rmse", mse.sqrt()), ("mae", mae), ("r2", 1.0 - mse / variance)] {
            assert_near(summary, &format!("val_{name}_mean"), expected);
        }
        sandbox.ok(&format!("check e.toml --set data.folds={folds}")).says("4 passed");
    }
    assert!(sandbox.table("out/runs.csv").iter().all(|run| run["val_rmse"] == run["val_mae"]), "each keeps its own");
    // Leaving one row out moves the mean away from it by a 22nd.
    let naive = format!("val_rmse {:.3}", variance.sqrt() * 23.0 / 22.0);
    sandbox.ok("show out").says(&naive);
}

#[test]
fn folds_that_lack_a_class_are_scored_as_one_set() {
    // 200 rows, of which 3 are positive. All outputs are below a half.
    let x: Vec<f64> = (0..200).map(|row| f64::from(row - 200) / 100.0).collect();
    let y: Vec<&str> = (0..200).map(|row| if [100, 151, 199].contains(&row) { "yes" } else { "no" }).collect();
    let sandbox = Sandbox::with(&format!("data = {{ x = {x:?}, y = {y:?} }}\n{IDENTITY}"));
    for folds in [5, 20, 200] {
        sandbox.ok(&format!("run e.toml --out out --set data.folds={folds}"));
        let summary = &sandbox.table("out/summary.csv")[0];
        assert_near(summary, "val_balanced_accuracy_mean", 0.5);
        assert_near(summary, "val_accuracy_mean", 0.985);
    }
    // Three of these folds have a positive, and as many pairs each.
    sandbox.ok("run e.toml --out out --set data.folds=5");
    let aucs: Vec<f64> = sandbox.table("out/runs.csv").iter().filter_map(|run| run["val_auc"].parse().ok()).collect();
    assert_near(&sandbox.table("out/summary.csv")[0], "val_auc_mean", aucs.iter().sum::<f64>() / 6.0);
}

#[test]
fn rows_of_different_folds_are_not_ranked_against_each_other() {
    // Only the bias learns, so each model is constant. It is lowest where the fold holds the most positives.
    let y: Vec<&str> = (0..30).map(|row| if row % 3 == 0 { "yes" } else { "no" }).collect();
    let sandbox = Sandbox::with(&format!("data = {{ x = {:?}, y = {y:?} }}\ntrain.epochs = 50", [0; 30]));
    for (folds, auc) in [(4, "0.5"), (13, "0.5"), (30, "")] {
        sandbox.ok(&format!("run e.toml --out out --set data.folds={folds}"));
        assert_eq!(sandbox.table("out/summary.csv")[0]["val_auc_mean"], auc, "{folds}");
    }
}

#[test]
fn gates_pool_small_folds_and_a_baseline_of_their_means_holds() {
    // A constant guess. 3 folds of 10 hold a positive, so the mean of the folds is (3 x 0.5 + 7) / 10, and their median 1.
    let y: Vec<&str> = (0..50).map(|row| if row < 3 { "yes" } else { "no" }).collect();
    let sandbox = Sandbox::with(&format!(
        "data = {{ x = {:?}, y = {y:?}, folds = 10 }}\n{IDENTITY}\n\
         [baseline]\npath = 'b.csv'\nmetrics = ['val_balanced_accuracy']\ntolerance = 1e-9\n\
         [[check]]\nmetric = 'val_balanced_accuracy'\nof = 'median'\nequals = 0.5\n\
         [[check]]\nmetric = 'val_balanced_accuracy'\nof = 'mean'\nwhere.fold.max = 8\nequals = 0.5",
        [-1; 50]
    ));
    sandbox.ok("check e.toml --update");
    let written = &sandbox.table("b.csv")[0];
    assert_eq!((&*written["val_balanced_accuracy_mean"], &*written["pooled"]), ("0.5", "true"));
    sandbox.ok("check e.toml");
    sandbox.write("b.csv", "val_balanced_accuracy_mean,diverged,pooled\n0.85,0,TRUE\n");
    sandbox.gradsweep("check e.toml").exits(1);
    sandbox.write("b.csv", "val_balanced_accuracy_mean,diverged\n0.85,0\n");
    sandbox.ok("check e.toml").says("`gradsweep check --update` pools them");
}

#[test]
fn a_ranking_that_cannot_be_trusted_has_a_notice() {
    let sandbox = Sandbox::with("data = { generator = 'moons', rows = 40 }");
    sandbox
        .ok("run e.toml --out out --set data.folds=20 --set 'sweep.train.patience=[\"none\", 5]'")
        .says("even noise scores well");
    assert_eq!(rankings(&sandbox, "out", "train.patience").len(), 2);
    let search =
        "--set 'sweep.train.stop_at_loss={ log = [0.1, 0.3] }' --set search.method=random --set search.trials=4";
    sandbox.ok(&format!("plan e.toml {search}")).says("only trials that draw the same one");
}

#[test]
fn pooling_survives_shards_halving_and_divergence() {
    let iris = project("experiments/data/iris.csv");
    let sandbox = Sandbox::with(&format!(
        "data = {{ path = '{iris}', target = 'petal_width', folds = 15 }}\ntrain = {{ optimizer = 'sgd', epochs = 8, seeds = 2 }}\n\
         sweep.train.learning_rate = [0.001, 0.01, 0.1, 1e9]"
    ));
    sandbox.ok("run e.toml --out whole");
    for shard in 0..2 {
        sandbox.ok(&format!("run e.toml --out {shard} --shard {shard}/2"));
    }
    sandbox.ok("merge merged 0 1");
    sandbox.assert_same_tables("whole", "merged");
    let summary = sandbox.table("whole/summary.csv");
    assert_eq!((&*summary[3]["val_loss_mean"], &*summary[3]["val_rmse_mean"]), ("inf", ""));
    sandbox.ok("run e.toml --out halved --set search.halving=2 --set search.min_epochs=2");
    assert_eq!(sandbox.table("halved/summary.csv")[0], summary[0]);
}

#[test]
fn deviations_hold_at_the_ends_of_the_range_of_floats() {
    for scale in [1e-100, 1e100] {
        let sandbox = Sandbox::with(&format!(
            "data = {{ x = [[{scale:e}]], y = [0] }}\nmodel.bias = false\ntrain = {{ epochs = 0, seeds = 2 }}"
        ));
        sandbox.ok("run e.toml --out out");
        let losses: Vec<f64> = sandbox.table("out/runs.csv").iter().map(|run| number(run, "train_loss")).collect();
        assert_near(&sandbox.table("out/summary.csv")[0], "train_loss_sd", (losses[0] - losses[1]).abs() / 2f64.sqrt());
    }
}

#[test]
fn a_pruned_run_is_not_called_diverged_for_a_loss_that_it_recovers_from() {
    // The first epoch multiplies the error by -9,999, and the second by 0.
    let sandbox = Sandbox::with(
        "data = { x = [[-1], [1]], y = [-2, 2] }\nmodel = { init = 0, bias = false }\n\
         train = { optimizer = 'sgd', batch_size = 'full', epochs = 6, schedule = 'exponential', gamma = 1e-4 }\n\
         sweep.train.learning_rate = [5000, 0.25]",
    );
    let statuses = |out: &str| column(&sandbox.table(&format!("{out}/runs.csv")), "status").join(" ");
    sandbox.ok("run e.toml --out grid");
    assert_eq!(statuses("grid"), "done done");
    sandbox.ok("run e.toml --out halved --set search.halving=2 --set search.min_epochs=1");
    assert_eq!(statuses("halved"), "pruned done");
    assert_near(&sandbox.table("halved/runs.csv")[0], "train_loss", 4.0 * 9999.0 * 9999.0);
}

#[test]
fn a_run_that_diverges_under_patience_keeps_no_best_epoch() {
    // The rate doubles each epoch: the error shrinks at first, and then explodes.
    let sandbox = Sandbox::with(
        "data = { x = [[-1], [1]], y = [-2, 2] }\nmodel = { init = 0, bias = false }\n[train]\noptimizer = 'sgd'\n\
         batch_size = 'full'\nlearning_rate = 0.1\nschedule = 'exponential'\ngamma = 2\npatience = 90\npatience_metric = 'train_loss'",
    );
    sandbox.ok("run e.toml --out out").says("1 diverged");
    let curve: BTreeMap<_, _> =
        sandbox.table("out/curves.csv").into_iter().map(|point| (point["epoch"].clone(), point)).collect();
    assert_near(&curve["3"], "train_loss", 4.0 * (0.8f64 * 0.6 * 0.2).powi(2));
    let run = &sandbox.table("out/runs.csv")[0];
    assert_eq!([&run["status"], &run["best_epoch"], &run["train_loss"]], ["diverged", "", "inf"]);
    let manual = std::fs::read_to_string(project("docs/experiments.md")).unwrap();
    assert!(manual.contains("those of `best_epoch`, unless it diverges"));
}

#[test]
fn the_shape_of_equals_is_checked_before_training() {
    let sandbox = Sandbox::new();
    let endless = "data.x = [[1, 2], [3, 4], [5, 6]]\ndata.y = [1, 2, 3.5]\ntrain.epochs = 1_000_000_000\n";
    for (more, metric, right, wrong) in [
        ("", "weights", "[[[0], [0]]]", "[[[0, 0]]]"),
        ("model.hidden = [2]", "biases", "[[0, 0], [0]]", "[[0], [0, 0]]"),
        ("", "predictions", "[0, 0, [0]]", "[0, 0]"),
        ("data.folds = 3", "predictions", "[0, 0]", "[0, 0, 0]"),
    ] {
        let write = |equals| {
            sandbox.write("e.toml", format!("{endless}{more}\n[[check]]\nmetric = '{metric}'\nequals = {equals}"))
        };
        write(right);
        sandbox.ok("plan e.toml");
        write(wrong);
        sandbox.gradsweep("plan e.toml").exits(2).says(&format!("does not have the shape of the {metric}"));
    }
}
