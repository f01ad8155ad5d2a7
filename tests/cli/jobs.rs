//! What a new user does first. The tutorials' other steps run with the docs.

use std::process::Stdio;

use crate::support::{Outcome, Sandbox, column, number, project, rows};

#[test]
fn the_teaching_curves_equal_their_closed_form() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("run '{}'", project("experiments/tutorials/rates.toml")));
    let curves = sandbox.table("results/rates/curves.csv");
    assert_eq!(curves.len(), 4 * 21);
    for point in curves {
        let left = (1.0 - 2.0 * number(&point, "train.learning_rate")).powf(number(&point, "epoch"));
        assert!((number(&point, "train_loss") - 4.0 * left * left).abs() <= 1e-12 * left * left, "{point:?}");
        assert!((number(&point, "weight_0_0_0") - 2.0 * (1.0 - left)).abs() < 1e-11, "{point:?}");
    }
}

#[test]
fn the_research_sweep_survives_a_kill() {
    let (sandbox, run) =
        (Sandbox::new(), format!("run '{}' --set train.epochs=10 --out", project("experiments/tutorials/sizes.toml")));
    let mut child = sandbox.command(&format!("{run} killed")).stdout(Stdio::null()).spawn().unwrap();
    while !sandbox.path("killed/journal").exists() && child.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    child.kill().unwrap();
    child.wait().unwrap();
    sandbox.ok(&format!("{run} killed"));
    sandbox.ok(&format!("{run} whole")).says("Trained 1360 runs");
    sandbox.assert_same_tables("killed", "whole");
}

#[test]
fn init_writes_a_sweep_that_learns_the_table() {
    for (name, target, accuracy) in [("penguins", "species", 0.97), ("wine", "cultivar", 0.96), ("digits", "-1", 0.96)]
    {
        let sandbox = Sandbox::new();
        sandbox.write("my data.csv", std::fs::read(project(&format!("experiments/data/{name}.csv"))).unwrap());
        sandbox.ok(&format!("init 'my data.csv' --target {target} --to sweeps/e.toml"));
        sandbox.ok("run sweeps/e.toml").says("Always predicting the commonest class");
        assert!(number(&sandbox.table("results/e/summary.csv")[0], "val_accuracy_mean") >= accuracy, "{name}");
        sandbox.gradsweep("export results/e --to m.safetensors").exits(2).says("--refit");
        sandbox.ok("export results/e --refit --to m.safetensors");
        let label = if target == "-1" { "digit" } else { target };
        let predicted = rows(&sandbox.ok(&format!("predict m.safetensors 'my data.csv' --keep {label}")).stdout);
        let right = predicted.iter().filter(|row| row["prediction"] == row[label]).count();
        assert!(right as f64 >= accuracy * predicted.len() as f64, "{name}");
    }
}

#[test]
fn init_drops_identifiers_and_never_overwrites() {
    let sandbox = Sandbox::new();
    sandbox.ok("init");
    sandbox.ok("check experiment.toml");
    sandbox.gradsweep("init").exits(2).says("exists already");
    sandbox.write(
        "t.csv",
        (0..60).fold("id,day,size,price\n".to_string(), |text, row| {
            format!("{text}u{row},2026-01-{:02},{},{}.5\n", 1 + row % 28, row % 7, row % 7 * 3)
        }),
    );
    sandbox.ok("init t.csv --target PRICE --to t.toml");
    assert!(sandbox.read("t.toml").contains(r#"drop = ["id", "day"]"#));
    sandbox.ok("run t.toml");
    assert!(number(&sandbox.table("results/t/summary.csv")[0], "val_r2_mean") > 0.99);
}

#[test]
fn held_out_rows_change_no_training_number() {
    let sandbox = Sandbox::with("data = { path = 'a.csv', test_path = 'b.csv', target = 'y', validation = 0 }");
    sandbox.write("a.csv", "x,y\n0,0.5\n2,1.5\n");
    let trained = ["1000,7.5", "-3,0.25"].map(|row| {
        sandbox.write("b.csv", format!("x,y\n{row}\n"));
        sandbox.ok("run e.toml --out out");
        column(&sandbox.table("out/curves.csv"), "train_loss").join(" ")
    });
    assert_eq!(trained[0], trained[1]);
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let sandbox = Sandbox::with("data.generator = 'linear'\ntrain.seeds = 100_000");
    for line in ["plan e.toml --csv", "schema", "completions bash"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(Outcome::of(sandbox.command(line).stdout(writer)).exits(0).stderr, "", "{line}");
    }
}

#[test]
fn no_color_switches_off_even_forced_colours() {
    let sandbox = Sandbox::new();
    let help =
        |no_color| Outcome::of(sandbox.command("--help").env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color)).stdout;
    assert!(help("").contains('\x1b') && !help("1").contains('\x1b'));
}

#[test]
fn a_refit_trains_for_the_best_epoch() {
    let iris = project("experiments/data/iris.csv");
    let sandbox = Sandbox::with(&format!(
        "data = {{ path = '{iris}', target = 'species', validation = 0.6 }}\ntrain = {{ steps = 100, batch_size = 10, patience = 50 }}"
    ));
    sandbox.ok("run e.toml --out out");
    let best_epoch = &sandbox.table("out/runs.csv")[0]["best_epoch"];
    sandbox.ok("export out --refit --to m.safetensors").says(&format!("on 150 rows for {best_epoch} epochs"));
}
