//! The same file gives the same bytes.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use crate::background::assert_survives_kills;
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

/// An experiment takes one line of each.
const CHOICES: &[&[&str]] = &[
    &[
        "data = { generator = 'formula', formula = 'sin(x0 * width) + x1', rows = 'stream', validation_rows = 30, noise = 0.1 }",
        "data = { generator = 'teacher', distribution = 'uniform', rows = 43, validation_rows = 20, test_rows = 9 }",
        "data = { generator = 'formula', formula = 'x0 * x1', task = 'classification', distribution = 'signs', inputs = 4, \
         rows = 'stream', validation_rows = 30, label_noise = 0.1 }\ntrain.label_smoothing = '= rate'",
        "data = { generator = 'formula', formula = '(x0 + x1) % 3', task = 'classification', distribution = 'grid', \
         range = [0, 6], points = 7, categorical = ['x0'], folds = 2, label_noise = 0.2 }",
    ],
    &["model.norm = 'layer'", "model.norm = 'rms'", "model.norm = 'batch'", ""],
    &[
        "model.activation = ['sin', 'square']",
        "model.activation = 'relu'\nmodel.residual = true",
        "model.residual = true",
    ],
    &[
        "model.init = ['orthogonal', 'pytorch', 0]\nmodel.init_scale = 0.7",
        "model.layer_scales = [2, 1, '= 1 / width']",
    ],
    &["train.optimizer = 'lion'", "train.optimizer = 'muon'", "train.optimizer = 'sgd'"],
    &["train.steps = 50\ntrain.epoch_steps = 4", "train.epochs = 30\ntrain.epoch_steps = 1\ntrain.dropout = 0.1"],
    &["train.schedule = '= 1 - step / steps'", "train.stop_at.val_loss = 0.69", "train.patience = 3"],
    &["train.precision = 'f32'", ""],
    &[
        "output.record = ['layer_grad_norms', 'layer_activation_sds']",
        "output.record = ['learning_rate', 'layer_weight_norms']",
    ],
];

#[test]
fn random_experiments_keep_their_bytes_over_threads_levels_packs_kills_and_shards() {
    const COMMON: &str = "model.width = '= width'\nmodel.depth = 2\noutput.report = false\ntrain.batch_size = 7\n\
                          train.learning_rate = '= rate / width'\ntrain.seeds = 2\n\
                          sweep.vars = { width = [3, 9], rate = [0.003, 0.03, 0.3] }";
    let mut random = Xoshiro256PlusPlus::seed_from_u64(14);
    // Each list is gone through from a random start, so that every line is drawn.
    for _ in 0..2 {
        let starts: Vec<usize> = CHOICES.iter().map(|_| random.next_u32() as usize).collect();
        for case in 0..4 {
            let lines = CHOICES.iter().zip(&starts).map(|(lines, start)| lines[(start + case) % lines.len()]);
            let experiment = lines.chain([COMMON]).collect::<Vec<_>>().join("\n");
            println!("{experiment}");
            let sandbox = Sandbox::with(&experiment);
            assert_survives_kills(&sandbox, 2);
            Outcome::of(sandbox.command("run e.toml --out baseline").env("GRADSWEEP_SIMD", "baseline")).exits(0);
            sandbox.assert_same_tables("whole", "baseline");
            (0..3).for_each(|shard| drop(sandbox.ok(&format!("run e.toml --out shards --shard {shard}/3"))));
            sandbox.ok("merge shards");
            sandbox.assert_same_tables("whole", "shards");
            sandbox.ok("run e.toml --out alone --set vars.width=9 --set vars.rate=0.03 --set train.seed=1");
            for table in ["runs.csv", "curves.csv"] {
                let whole = sandbox.read(&format!("whole/{table}"));
                assert!(sandbox.read(&format!("alone/{table}")).lines().all(|line| whole.contains(line)), "{table}");
            }
        }
    }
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

#[test]
fn a_lone_run_that_threads_share_gives_the_same_bytes() {
    let sandbox = Sandbox::with(
        r#"
        data = { generator = "teacher", rows = 700, inputs = 150 }
        model.hidden = [300, 290]
        train = { epochs = 1, batch_size = 256, precision = "f32" }
        output.report = false
        "#,
    );
    for options in ["--set train.optimizer=sgd", "--set model.activation=silu", "--set train.optimizer=muon"] {
        for jobs in [1, 2, 5] {
            sandbox.ok(&format!("run e.toml --out on{jobs} --jobs {jobs} {options}"));
            sandbox.assert_same_tables("on1", &format!("on{jobs}"));
        }
    }
}
