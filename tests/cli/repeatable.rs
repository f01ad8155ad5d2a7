//! The same file gives the same bytes.

use crate::support::{Outcome, Sandbox, column};

const SWEEP: &str = r#"
data = { generator = "spirals", rows = 60, noise = 0.1, validation = 0.25 }
train = { epochs = 40, batch_size = 16, seeds = 3, patience = 6, stop_at_loss = 0.62 }
[sweep]
model.hidden = [[3], [17, 5]]
train.precision = ["f32", "f64"]
train.optimizer = ["sgd", "adam"]
train.learning_rate = [0.01, 0.1, 1, 1e30]
"#;

#[test]
fn tables_do_not_depend_on_threads_or_the_simd_level() {
    let sandbox = Sandbox::with(SWEEP);
    sandbox.ok("run e.toml --out one --jobs 1");
    sandbox.ok("run e.toml --out two --jobs 2");
    Outcome::of(sandbox.command("run e.toml --out baseline").env("GRADSWEEP_SIMD", "baseline")).exits(0);
    sandbox.assert_same_tables("one", "two");
    sandbox.assert_same_tables("one", "baseline");
    assert!(sandbox.read("baseline/manifest.json").contains(r#""simd": "baseline""#));
    let runs = sandbox.table("one/runs.csv");
    assert!(["done", "converged", "stopped", "diverged"].iter().all(|status| column(&runs, "status").contains(status)));
}

#[test]
fn runs_do_not_depend_on_the_output_or_on_each_other() {
    let sandbox = Sandbox::with(SWEEP);
    sandbox.ok("run e.toml --out all");
    for (place, output) in
        ["curve_points=0", "curve_points=3", "record=['grad_norm','weights','predictions']"].iter().enumerate()
    {
        sandbox.ok(&format!("run e.toml --out {place} --set \"output.{output}\""));
        assert_eq!(sandbox.read(&format!("{place}/runs.csv")), sandbox.read("all/runs.csv"), "{output}");
    }
    sandbox.ok("run e.toml --out few --set train.seed=2 --set 'sweep.train.learning_rate=[1e30, 0.1]'");
    let all = sandbox.table("all/runs.csv");
    assert!(sandbox.table("few/runs.csv").iter().all(|run| all.contains(run)));
}

#[test]
fn ties_do_not_depend_on_the_order_of_an_axis() {
    let sandbox = Sandbox::with("data.generator = 'linear'\ntrain.epochs = 0");
    sandbox.ok("run e.toml --out up --set 'sweep.train.learning_rate=[1, 2, 3, 4]'");
    sandbox.ok("run e.toml --out down --set 'sweep.train.learning_rate=[4, 3, 2, 1]'");
    assert_eq!(sandbox.read("up/summary.csv"), sandbox.read("down/summary.csv"));
}
