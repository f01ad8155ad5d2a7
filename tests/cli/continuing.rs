//! A longer run goes on from a shorter one, and gives the bytes of one that was trained from its start.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use crate::background::{assert_survives_kills, journal_files, kill_when};
use crate::support::{Outcome, Sandbox, column, number};

/// 4 runs, with 4 updates in an epoch.
const SMALL: &str = r#"
data = { generator = "moons", rows = 40, noise = 0.2, validation = 0.25 }
model.hidden = [3]
train = { batch_size = 8, seeds = 2, dropout = 0.1 }
sweep.train.learning_rate = [0.01, 0.1]
output.report = false
"#;

/// Its runs converge, stop, diverge or reach their last epoch. An epoch has 5 updates.
const MIXED: &str = r#"
data = { generator = "teacher", rows = 96, inputs = 4, noise = 0.1, validation = 0.25 }
model = { hidden = [5], activation = "elu" }
train = { batch_size = 16, seeds = 3, patience = 8, stop_at_loss = 0.15 }
output.report = false
[sweep]
train.optimizer = ["sgd", "adam"]
train.learning_rate = [0.003, 0.03, 0.3, 1e6]
"#;

/// The updates that the trace of `out` tells of.
fn traced_steps(sandbox: &Sandbox, out: &str) -> u64 {
    let trace = std::fs::read_to_string(sandbox.path(out).join("trace.jsonl")).unwrap_or_default();
    let steps = |line: &str| serde_json::from_str::<serde_json::Value>(line).unwrap()["new_steps"].as_u64();
    trace.lines().filter_map(steps).sum()
}

/// Runs `e.toml` into `out` as if each pack took long, and gives the updates that it made.
#[track_caller]
fn run_into(sandbox: &Sandbox, out: &str, options: &str) -> (u64, Outcome) {
    let before = traced_steps(sandbox, out);
    let mut command = sandbox.command(&format!("run e.toml --out {out} {options}"));
    let outcome = Outcome::of(command.env("GRADSWEEP_KEEP_SECONDS", "0")).exits(0);
    (traced_steps(sandbox, out) - before, outcome)
}

/// Like `run_into`, and compares the tables with those of an empty folder.
#[track_caller]
fn run(sandbox: &Sandbox, options: &str) -> (u64, Outcome) {
    let _ = std::fs::remove_dir_all(sandbox.path("fresh"));
    sandbox.ok(&format!("run e.toml --out fresh {options}"));
    let result = run_into(sandbox, "out", options);
    sandbox.assert_same_tables("fresh", "out");
    result
}

/// Gives `apart` the tables of an axis of `key`, from runs that were each trained from their start.
#[track_caller]
fn train_apart(sandbox: &Sandbox, key: &str, lengths: &[u32], options: &str) {
    let _ = std::fs::remove_dir_all(sandbox.path("apart"));
    for length in lengths {
        sandbox.ok(&format!("run e.toml --out apart --fresh {options} --set 'sweep.train.{key}=[{length}]'"));
    }
    sandbox.ok(&format!("run e.toml --out apart {options} --set 'sweep.train.{key}={lengths:?}'")).says("Trained 0 ");
}

fn total_steps(sandbox: &Sandbox, out: &str) -> u64 {
    sandbox.table(&format!("{out}/runs.csv")).iter().map(|row| number(row, "steps") as u64).sum()
}

#[test]
fn more_epochs_cost_only_those() {
    let sandbox = Sandbox::with(SMALL);
    // 150 is no point of the default curve.
    run(&sandbox, "--set train.epochs=150");
    sandbox.ok("plan e.toml --out out --set train.epochs=165").says("To train: 4, with 4 continued");
    let (steps, outcome) = run(&sandbox, "--set train.epochs=165");
    outcome.says("continuing 4 runs from where a shorter one ended");
    assert_eq!(steps, 4 * 15 * 4);
    assert_eq!(run(&sandbox, "--set train.steps=670").0, 4 * 10);
    assert_eq!(run(&sandbox, "--set train.steps=671").0, 4);
    assert_eq!(run(&sandbox, "--set train.epochs=165").0, 0);
    assert_eq!(run(&sandbox, "--set train.epochs=170 --fresh").0, 4 * 170 * 4);
}

#[test]
fn a_continued_run_stores_and_exports_the_same_weights() {
    let sandbox = Sandbox::with(
        r#"
        data = { generator = "teacher", rows = 2000, inputs = 16, validation = 0.25 }
        model = { hidden = [64, 64], norm = "batch" }
        train = { precision = "f32", patience = 50 }
        output.report = false
        "#,
    );
    run_into(&sandbox, "out", "--set train.epochs=55");
    assert_eq!(run(&sandbox, "--set train.epochs=60").0, 5 * 47);
    let export = |out: &str| {
        assert!(!sandbox.ok(&format!("export {out} --to {out}.safetensors")).stderr.contains("replaying"));
        std::fs::read(sandbox.path(format!("{out}.safetensors"))).unwrap()
    };
    assert!(export("out") == export("fresh"));
}

#[test]
fn the_stopping_rules_forget_an_epoch_that_was_cut_short() {
    // The loss is 4 / 4^steps, so it is below 0.1 from the third update on.
    let sandbox = Sandbox::with(
        r#"
        data = { x = [[1]], y = [2] }
        model = { init = 0, bias = false }
        train = { optimizer = "sgd", learning_rate = 0.25, epoch_steps = 5, stop_at_loss = 0.1 }
        output.report = false
        "#,
    );
    run(&sandbox, "--set train.steps=3");
    assert_eq!(column(&sandbox.table("out/runs.csv"), "status"), ["converged"]);
    assert_eq!(run(&sandbox, "--set train.steps=20").0, 2);
}

#[test]
fn a_loss_that_has_blown_up_at_the_end_may_recover() {
    // Each of the first 10 updates multiplies the loss by 9, and each later one by 1 / 4.
    let sandbox = Sandbox::with(
        r#"
        data = { x = [[1]], y = [2] }
        model = { init = 0, bias = false }
        train = { optimizer = "sgd", learning_rate = 2, schedule = "= if(step < 10, 1, 1 / 8)" }
        output.report = false
        "#,
    );
    for (epochs, steps, status) in [(10, 10, "diverged"), (30, 20, "done")] {
        assert_eq!(run(&sandbox, &format!("--set train.epochs={epochs}")).0, steps);
        assert_eq!(column(&sandbox.table("out/runs.csv"), "status"), [status]);
    }
}

#[test]
fn runs_that_ended_early_are_not_trained_again() {
    let sandbox = Sandbox::with(MIXED);
    let (before, _) = run(&sandbox, "--set train.epochs=40");
    let runs = sandbox.table("out/runs.csv");
    for status in ["done", "converged", "stopped", "diverged"] {
        assert!(column(&runs, "status").contains(&status), "no run is {status}");
    }
    let early = runs.iter().filter(|row| number(row, "epochs") < 40.0).count();
    sandbox.ok("plan e.toml --out out --set train.epochs=60").says(&format!("{early}. To train: {},", 24 - early));
    let (steps, outcome) = run(&sandbox, "--set train.epochs=60");
    outcome.says(&format!("and reused {early} "));
    assert_eq!(before + steps, total_steps(&sandbox, "fresh"));
}

#[test]
fn a_length_that_changes_the_updates_is_trained_from_the_start() {
    for (setting, continues) in [
        ("schedule = 'cosine'", false),
        ("schedule = '= 1 - step / steps'", false),
        ("schedule = '= 1 - epoch / epochs'", false),
        ("schedule = '= 1 - epoch / n'", false),
        ("weight_decay = '= 1 / n'", false),
        ("warmup_epochs = '= n / 2'", false),
        ("schedule = '= 1 / (1 + step)'", true),
        ("schedule = 'exponential', gamma = 0.9, warmup_epochs = 11", true),
    ] {
        let experiment = SMALL.replace("dropout = 0.1", &format!("epochs = '= n', {setting}"));
        let sandbox = Sandbox::with(&format!("{experiment}vars.n = 10"));
        run_into(&sandbox, "out", "");
        assert_eq!(run(&sandbox, "--set vars.n=12").0, 4 * 4 * if continues { 2 } else { 12 }, "{setting}");
    }
}

#[test]
fn a_curve_is_continued_only_if_its_earlier_points_were_stored() {
    let sandbox = Sandbox::with(SMALL);
    run(&sandbox, "--set train.epochs=20 --set output.curve_points=5 --set output.record=grad_norm");
    assert_eq!(run(&sandbox, "--set train.epochs=40 --set output.curve_points=5").0, 4 * 20 * 4);
    for (epochs, output) in [(44, "curve_points=5"), (88, "record=weight_norm")] {
        let (steps, outcome) = run(&sandbox, &format!("--set train.epochs={epochs} --set output.{output}"));
        outcome.says("training 4 runs again, because the curves asked for were not stored");
        assert_eq!(steps, 4 * epochs * 4);
    }
}

#[test]
fn only_slow_packs_keep_states_and_only_their_latest() {
    let sandbox = Sandbox::with(SMALL);
    let kept = || journal_files(&sandbox, "out", "kept");
    let mut quick = sandbox.command("run e.toml --out out --set train.epochs=5");
    Outcome::of(quick.env("GRADSWEEP_KEEP_SECONDS", "1000")).exits(0);
    assert!(kept().is_empty());

    run_into(&sandbox, "out", "--set train.epochs=10");
    let files = kept().len();
    for epochs in 11..15 {
        // However quick the continuation is, it takes the place of the state that it started from.
        let before = traced_steps(&sandbox, "out");
        sandbox.ok(&format!("run e.toml --out out --set train.epochs={epochs}"));
        assert_eq!((traced_steps(&sandbox, "out") - before, kept().len()), (4 * 4, files));
    }

    assert_eq!(run(&sandbox, "--set train.epochs=7").0, 4 * 7 * 4);
    assert_eq!(run(&sandbox, "--set train.epochs=8").0, 4 * 4);
    assert_eq!(kept().len(), 2 * files);
    assert_eq!(run(&sandbox, "--set train.epochs=15").0, 4 * 4);
    assert_eq!(kept().len(), files);
}

#[test]
fn a_lost_or_damaged_state_only_costs_training() {
    let sandbox = Sandbox::with(SMALL);
    run_into(&sandbox, "out", "--set train.epochs=10");
    journal_files(&sandbox, "out", "kept").iter().for_each(|path| std::fs::remove_file(path).unwrap());
    assert_eq!(run(&sandbox, "--set train.epochs=11").0, 4 * 11 * 4);
    journal_files(&sandbox, "out", "kept").iter().for_each(|path| std::fs::write(path, [7; 100]).unwrap());
    assert_eq!(run(&sandbox, "--set train.epochs=12").0, 4 * 12 * 4);
}

#[test]
fn an_axis_of_lengths_costs_its_longest() {
    for (key, lengths, options) in [
        ("epochs", [40, 0, 7, 25], ""),
        ("epochs", [3, 11, 26, 47], "--set output.curve_points=4"),
        ("steps", [2, 4, 60, 203], "--set output.curve_points=0"),
    ] {
        let sandbox = Sandbox::with(MIXED);
        train_apart(&sandbox, key, &lengths, options);
        sandbox.ok(&format!("run e.toml --out out {options} --set 'sweep.train.{key}={lengths:?}'"));
        sandbox.assert_same_tables("apart", "out");
        let longest = lengths.iter().max().unwrap();
        sandbox.ok(&format!("run e.toml --out longest --set train.{key}={longest}"));
        assert_eq!(traced_steps(&sandbox, "out"), total_steps(&sandbox, "longest"), "{lengths:?}");
    }
}

#[test]
fn the_estimate_counts_only_the_updates_to_come() {
    let sandbox = Sandbox::with(SMALL);
    let seconds = |setting: &str| {
        let experiment = gradsweep::Experiment::from_toml(&format!("{SMALL}{setting}"), &[]).unwrap();
        let options = gradsweep::Options { out: Some(sandbox.path("out")), jobs: Some(1), ..Default::default() };
        gradsweep::Sweep::estimate(gradsweep::Plan::new(experiment).unwrap(), &options).unwrap().time.as_secs_f64()
    };
    let whole = seconds("sweep.train.epochs = [1100]");
    assert!((0.9..1.1).contains(&(seconds("sweep.train.epochs = [900, 1000, 1100]") / whole)));
    run_into(&sandbox, "out", "--set train.epochs=1000");
    assert!((0.08..0.1).contains(&(seconds("sweep.train.epochs = [1100]") / whole)));
}

#[test]
fn searches_continue_their_trials() {
    let space = "--set 'sweep.train.learning_rate={log=[1e-3,1]}' --set search.trials=18";
    let halving = "--set search.halving=3 --set search.min_epochs=4";
    for search in [format!("--set search.method=sobol {halving}"), format!("--set search.method=tpe {halving}")] {
        let sandbox = Sandbox::with(SMALL);
        let (before, _) = run(&sandbox, &format!("{space} {search} --set train.epochs=30"));
        let (steps, _) = run(&sandbox, &format!("{space} {search} --set train.epochs=33"));
        assert_eq!(before + steps, total_steps(&sandbox, "fresh"), "{search}");
    }
}

#[test]
fn shards_keep_a_run_of_any_length_and_a_merge_takes_their_states() {
    let sandbox = Sandbox::with(SMALL);
    for epochs in ["[5, 10]", "[12]"] {
        for shard in 0..3 {
            let mut command = sandbox.command(&format!("run e.toml --out {shard} --shard {shard}/3"));
            command.arg(format!("--set=sweep.train.epochs={epochs}")).env("GRADSWEEP_KEEP_SECONDS", "0");
            Outcome::of(&mut command).exits(0);
        }
    }
    sandbox.ok("merge out 0 1 2");
    assert_eq!(traced_steps(&sandbox, "out"), 4 * 12 * 4);
    assert_eq!(run(&sandbox, "--set train.epochs=13").0, 4 * 4);
}

/// It pauses several times in each of its three stretches.
const LONG_CHAIN: &str = r#"
data = { generator = "teacher", rows = 8000, inputs = 16, validation = 0.1 }
model.hidden = [48, 48]
train = { batch_size = 4, patience = 5, precision = "f32" }
sweep.train.steps = [20_000, 45_000, 60_000]
output = { report = false, curve_points = 6 }
"#;

#[test]
fn a_chain_survives_kills() {
    assert_survives_kills(&Sandbox::with(LONG_CHAIN), 4);
}

#[test]
fn the_followers_of_a_killed_run_wait_for_its_checkpoint() {
    let sandbox = Sandbox::with(&LONG_CHAIN.replace("patience = 5, ", ""));
    sandbox.ok("run e.toml --out whole");
    kill_when(&sandbox, || !journal_files(&sandbox, "cut", "state").is_empty());
    let (steps, _) = run_into(&sandbox, "cut", "");
    assert!(steps < 60_000, "{steps}");
    sandbox.assert_same_tables("whole", "cut");
}

struct Dice(Xoshiro256PlusPlus);

impl Dice {
    fn below(&mut self, bound: u32) -> u32 {
        self.0.next_u32() % bound
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.below(choices.len() as u32) as usize]
    }

    fn experiment(&mut self) -> String {
        let data = self.pick(&[
            "generator = 'moons', rows = 30, noise = 0.3, validation = 0.3 }",
            "generator = 'teacher', rows = 50, inputs = 3, validation = 0.2, test = 0.2, seed = 'run' }",
            "generator = 'moons', rows = 25, noise = 0.3, folds = 3 }",
            "generator = 'teacher', rows = 'stream', validation_rows = 20 }\ntrain.epoch_steps = 3",
        ]);
        let lines = [
            self.pick(&["", "model.norm = 'batch'", "model.norm = 'layer'", "train.dropout = 0.2"]),
            self.pick(&["", "train.optimizer = 'sgd'", "train.optimizer = 'sgd'\ntrain.momentum = 0.9"]),
            self.pick(&["", "train.precision = 'f32'"]),
            self.pick(&["train.batch_size = 4", "train.batch_size = 16", "train.batch_size = 64"]),
            self.pick(&["", "train.patience = 2", "train.patience = 6"]),
            self.pick(&["", "train.stop_at_loss = 0.3"]),
            self.pick(&["", "", "train.warmup_epochs = 9", "train.schedule = '= 9 / (9 + step)'"]),
            self.pick(&[
                "",
                "output.record = ['learning_rate', 'grad_norm', 'weights']",
                "output.curve_points = 0",
                "output.curve_points = 3",
                "output.curve_points = 8",
            ]),
        ];
        let common = "model.hidden = [3]\ntrain.seeds = 2\noutput.report = false\noutput.run_folders = false";
        format!("data = {{ {data}\n{common}\n{}\nsweep.train.learning_rate = [0.01, 0.3, 30, 1e30]\n", lines.join("\n"))
    }
}

#[test]
fn any_lengths_in_any_order_give_the_bytes_of_runs_that_were_trained_apart() {
    let mut dice = Dice(Xoshiro256PlusPlus::seed_from_u64(16));
    let (mut made, mut shown) = (0, 0);
    for _ in 0..40 {
        let experiment = dice.experiment();
        println!("{experiment}");
        let sandbox = Sandbox::with(&experiment);
        for stage in 0..3 {
            let (key, unit) = if dice.below(2) == 0 { ("epochs", 1) } else { ("steps", 3) };
            let mut lengths: Vec<_> = (0..=dice.below(3)).map(|_| dice.below(unit * (8 + 8 * stage))).collect();
            lengths.sort_unstable();
            lengths.dedup();
            println!("{key} = {lengths:?}");
            train_apart(&sandbox, key, &lengths, "");
            made += run_into(&sandbox, "out", &format!("--set 'sweep.train.{key}={lengths:?}'")).0;
            shown += total_steps(&sandbox, "out");
            sandbox.assert_same_tables("apart", "out");
        }
    }
    assert!(2 * made < shown, "{made} of {shown} updates were made");
}

#[test]
#[cfg(unix)]
fn a_sweep_goes_on_if_its_states_cannot_be_kept() {
    let sandbox = Sandbox::with(&SMALL.replace("[3]", "[100, 100]"));
    // No file may grow beyond some 50 KB, which the tables and the records stay under.
    let script = "trap '' XFSZ; ulimit -f 100; exec \"$0\" run e.toml --out out --set train.epochs=2";
    let mut command = std::process::Command::new("sh");
    command.args(["-c", script, env!("CARGO_BIN_EXE_gradsweep")]).current_dir(sandbox.path("."));
    Outcome::of(command.env("GRADSWEEP_KEEP_SECONDS", "0")).exits(0).says("No more states are kept");
    assert_eq!(sandbox.table("out/runs.csv").len(), 4);
}

#[test]
fn seconds_that_are_no_number_are_refused() {
    let sandbox = Sandbox::with(SMALL);
    for text in ["1s", "nan", "-1"] {
        let mut command = sandbox.command("run e.toml");
        Outcome::of(command.env("GRADSWEEP_KEEP_SECONDS", text)).exits(2).says("give a number of seconds");
    }
}
