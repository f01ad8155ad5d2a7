//! `check` must fail for each way of getting worse.

use crate::support::{Sandbox, column};

const GATED: &str = r#"
data = { path = "data.csv", target = "label", validation = 0 }
train = { optimizer = "sgd", learning_rate = 0.1, epochs = 50, seeds = 5 }
sweep.model.hidden = [[2], [4]]
baseline = { path = "baselines/b.csv", metrics = ["train_loss", "train_accuracy"], relative_tolerance = 0.01 }
"#;

fn table(label: fn(i32) -> bool) -> String {
    (-20..20).fold("x,label\n".into(), |text, x| format!("{text}{x},{}\n", if label(x) { "high" } else { "low" }))
}

fn gated() -> Sandbox {
    let sandbox = Sandbox::with(GATED);
    sandbox.write("data.csv", table(|x| x >= 0));
    sandbox.gradsweep("check e.toml").exits(1).says("b.csv").says("--update");
    assert!(!sandbox.path("baselines").exists());
    sandbox.ok("check e.toml --update");
    sandbox
}

#[test]
fn no_change_and_an_improvement_pass() {
    let sandbox = gated();
    let baseline = sandbox.read("baselines/b.csv");
    assert!(baseline.starts_with("model.hidden,train_loss_mean,train_accuracy_mean,diverged,data\n[2],"), "{baseline}");
    sandbox.ok("check e.toml").says("1 passed, 0 failed");
    sandbox.ok("check e.toml --set train.epochs=500").says("better than the baseline");
    sandbox.ok("check e.toml --set 'sweep.model.hidden=[[4], [2]]'");
    assert_eq!(sandbox.read("baselines/b.csv"), baseline);
    sandbox.write("baselines/b.csv", format!("\u{feff}{}\r\n", baseline.replace('\n', "\r\n")));
    sandbox.ok("check e.toml");
}

#[test]
fn each_way_of_getting_worse_fails() {
    let sandbox = gated();
    for (change, cause) in [
        ("train.learning_rate=0.001", "model.hidden=[4]: train_loss is worse: expected 0."),
        ("train.epochs=10", "off by"),
        ("train.learning_rate=1e300", "a new divergence"),
        ("sweep.model.hidden=[[2]]", "model.hidden=[4]: is in the baseline, but missing"),
        ("sweep.model.hidden=[[2],[4],[8]]", "model.hidden=[8]: is not in the baseline"),
        ("sweep.train.momentum=[0]", "no configuration matches"),
    ] {
        sandbox.gradsweep(&format!("check e.toml --set '{change}'")).exits(1).says(cause).says("0 passed, 1 failed");
    }
    sandbox.write("data.csv", table(|x| (x >= 0) != (x % 4 == 0)));
    sandbox.gradsweep("check e.toml").exits(1).says("train_accuracy is worse").says("the data changed");
}

#[test]
fn a_zero_baseline_allows_nothing() {
    let sandbox = Sandbox::with(
        "data = { x = [[1]], y = [0] }\nmodel.init = 0\ntrain.epochs = 0\nbaseline = { path = 'b.csv', relative_tolerance = 0.5 }",
    );
    sandbox.ok("check e.toml --update");
    sandbox.ok("check e.toml");
    sandbox.gradsweep("check e.toml --set model.init=1e-9").exits(1).says("expected 0 within 0");
}

#[test]
fn confidence_excuses_noise_and_not_a_steady_loss() {
    let sandbox = gated();
    let strict = "--set baseline.confidence=0.99 --set baseline.relative_tolerance=0 --set \"baseline.metrics=['train_loss']\" --set model.hidden=[4]";
    sandbox.ok(&format!("check e.toml --update {strict}"));
    sandbox.gradsweep(&format!("check e.toml {strict} --set train.epochs=45")).exits(1).says("(p = ");
    // Other starts are worse on average or, the other way round, better; neither by much.
    let other = "--set model.init=glorot_normal";
    let forth = sandbox.ok(&format!("check e.toml {strict} {other}")).stdout;
    sandbox.ok(&format!("check e.toml --update {strict} {other}"));
    assert!((forth + &sandbox.ok(&format!("check e.toml {strict}")).stdout).contains("not significant"));
}

const FOUR_CHECKS: &str = r#"
data = { x = [[1]], y = [2] }
model = { init = 0, bias = false }
train = { optimizer = "sgd", epochs = 1 }
sweep.train.learning_rate = [0.25, 0.5, 1e300]
check = [
    { metric = "train_loss", epoch = 0, equals = 4 },
    { metric = "train_loss", of = "best", max = 0 },
    { name = "<script> | a*b", metric = "train_loss", where = { train.learning_rate = { max = 1 } }, max = 0.75 },
    { metric = "train_loss", of = "mean", min = 0 },
]
"#;

#[test]
fn every_failure_is_reported_in_the_log_and_both_files() {
    let sandbox = Sandbox::with(FOUR_CHECKS);
    let outcome = sandbox.gradsweep("check e.toml --junit out/j.xml --markdown out/m.md").exits(1);
    let outcome = outcome
        .says("train.learning_rate=0.25")
        .says("expected at most 0.75, actual 1, off by 0.25")
        .says("(1 diverged): expected at least 0, actual inf");
    assert!(outcome.stdout.ends_with("\n2 passed, 2 failed\n"));
    let (junit, markdown) = (sandbox.read("out/j.xml"), sandbox.read("out/m.md"));
    assert!(
        junit.contains(r#"tests="4""#) && junit.contains(r#"failures="2""#) && junit.contains("&lt;script&gt;"),
        "{junit}"
    );
    assert!(markdown.contains(r"| **fail** | e.toml | &lt;script&gt; \| a\*b |"), "{markdown}");
}

#[test]
fn a_check_that_selects_nothing_is_an_error() {
    let sandbox = Sandbox::with(FOUR_CHECKS);
    sandbox.gradsweep("check e.toml --set train.learning_rate=2").exits(2).says("selects no run");
    sandbox.ok("run e.toml --set train.learning_rate=2").says("no longer selects");
}

#[test]
fn a_folder_skips_files_without_checks_and_enters_no_subfolder() {
    let sandbox = Sandbox::with("data.generator = 'linear'");
    sandbox.gradsweep("check e.toml").exits(2).says("nothing to check");
    sandbox.write("gate.toml", "extends = 'e.toml'\n[[check]]\nmetric = 'status'\nequals = 'done'");
    sandbox.write("below/broken.toml", "?");
    sandbox.ok("check .").says("1 passed, 0 failed, 1 skipped");
    sandbox.gradsweep("check below .").exits(2).says("1 passed, 1 failed");
}

#[test]
fn runs_that_never_converge_are_not_taken_for_quick_ones() {
    let base = "data = { generator = 'linear', rows = 20 }\ntrain = { optimizer = 'sgd', stop_at_loss = 1e-3, seeds = 10, epochs = 21, learning_rate = 0.1 }\n";
    let sandbox = Sandbox::with(&format!("{base}check = [{{ metric = 'epochs', of = 'median', max = 25 }}]"));
    sandbox.ok("check e.toml");
    sandbox.gradsweep("check e.toml --set train.learning_rate=0").exits(1).says("actual inf");
    sandbox.write("e.toml", format!("{base}baseline.path = 'b.csv'"));
    sandbox.ok("check e.toml --update");
    for worse in ["learning_rate=0", "epochs=2"] {
        sandbox.gradsweep(&format!("check e.toml --set train.{worse}")).exits(1).says("converged is worse");
    }
}

#[test]
fn case_names_stay_text_and_update_spares_other_files() {
    let sandbox = Sandbox::with(
        "data.generator = 'linear'\ncases.v.'1.10'.train.epochs = 1\ncases.v.'1.1'.train.epochs = 2\nbaseline.path = 'b.csv'",
    );
    sandbox.ok("check e.toml --update").says("2 configurations");
    sandbox.ok("check e.toml");
    sandbox.ok("plan e.toml --csv --set v=1.10").says(",1.10,");
    sandbox.gradsweep("check e.toml --update --set baseline.path=e.toml").exits(2).says("is not a baseline");
    assert!(sandbox.read("e.toml").starts_with("data.generator"));
}

#[test]
fn a_spike_on_the_way_is_no_divergence() {
    // Four steps that each multiply the error by -9, and then one that removes it.
    let text = "data = { x = [1], y = [2] }\nmodel = { init = 0, bias = false }\n\
                train = { optimizer = 'sgd', learning_rate = 5, schedule = 'step', gamma = 0.1, step_epochs = 4, epochs = 8 }\n\
                check = [{ metric = 'train_loss', epoch = 4, equals = 172_186_884 }]";
    Sandbox::with(text).ok("check e.toml");
}

#[test]
fn a_check_for_each_of_many_epochs_sees_the_values_of_the_curves() {
    let experiment = r#"
data = { generator = "moons", rows = 40, validation = 0.25 }
model.hidden = [3]
train = { epochs = 1000, batch_size = 8, dropout = 0.1, schedule = "cosine", stop_at_loss = 0.4 }
sweep.train.learning_rate = [1e-5, 0.01]
output = { curve_points = "all", report = false }
"#;
    let sandbox = Sandbox::with(experiment);
    sandbox.ok("run e.toml --out out");
    assert_eq!(column(&sandbox.table("out/runs.csv"), "status"), ["done", "converged"]);
    let points = sandbox.table("out/curves.csv");
    let mut checked = experiment.to_owned();
    for point in &points {
        let [rate, epoch, loss] = ["train.learning_rate", "epoch", "val_loss"].map(|name| &point[name]);
        checked += &format!("[[check]]\nwhere = {{ train.learning_rate = {rate} }}\nepoch = {epoch}\n");
        checked += &format!("metric = 'val_loss'\nmin = {loss}\nmax = {loss}\n");
    }
    sandbox.write("e.toml", checked);
    sandbox.ok("check e.toml --out out").says("0 failed");
    sandbox.gradsweep("check e.toml --out out --set train.dropout=0.2").exits(1).says("val_loss at epoch 999");
}
