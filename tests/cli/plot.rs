//! `gradsweep plot`.

use crate::support::{Sandbox, column, number};

const SWEEP: &str = r#"
data = { generator = "teacher", rows = 48, inputs = 3, validation = 0.25 }
model = { hidden = [4] }
train = { optimizer = "sgd", epochs = 6, batch_size = 8 }
[sweep]
model.activation = ["tanh", "relu"]
train.learning_rate = [0.003, 0.02, 0.1]
[[figure]]
name = "rates"
title = "Declared"
x = "train.learning_rate"
y = "train_loss"
where = { model.activation = "tanh" }
"#;
const RATES: &str = "--x train.learning_rate --y train_loss";

fn trained() -> Sandbox {
    let sandbox = Sandbox::with(SWEEP);
    sandbox.ok("run e.toml --out r");
    sandbox
}

/// The training loss of each run with that activation, by rising rate.
fn losses(sandbox: &Sandbox, folder: &str, activation: &str) -> Vec<f32> {
    let runs = sandbox.table(&format!("{folder}/runs.csv"));
    runs.iter()
        .filter(|run| run["model.activation"] == activation)
        .map(|run| number(run, "train_loss") as f32)
        .collect()
}

fn drawn(sandbox: &Sandbox, line: &str) -> Vec<f32> {
    sandbox.ok(&format!("plot {line} --to p.csv"));
    sandbox.table("p.csv").iter().map(|point| number(point, "y") as f32).collect()
}

#[test]
fn folders_are_compared_under_distinct_names() {
    let sandbox = trained();
    sandbox.ok("run e.toml --out long/r --set train.epochs=12");
    sandbox.ok("run e.toml --out deep/short --set train.epochs=2");
    let expected = ["r", "long/r", "deep/short"].map(|folder| losses(&sandbox, folder, "relu")).concat();
    assert_eq!(drawn(&sandbox, &format!("r long/r deep/short {RATES} --where model.activation=relu")), expected);
    assert_eq!(column(&sandbox.table("p.csv"), "series"), [["r"; 3], ["long/r"; 3], ["deep/short"; 3]].concat());

    drawn(&sandbox, &format!("r deep/short {RATES} --color model.activation"));
    assert_eq!(column(&sandbox.table("p.csv"), "facet"), [["r"; 6], ["short"; 6]].concat());
}

#[test]
fn options_override_a_declared_figure() {
    let sandbox = trained();
    let [tanh, relu] = ["tanh", "relu"].map(|activation| losses(&sandbox, "r", activation));
    assert_eq!(drawn(&sandbox, "r --figure rates"), tanh);
    assert_eq!(drawn(&sandbox, "r --figure rates --where model.activation=relu"), relu);
    for rates in ["0.003,0.1", "0.003 --where train.learning_rate=0.1", "[0.003,0.1]"] {
        assert_eq!(
            drawn(&sandbox, &format!("r --figure rates --where train.learning_rate={rates}")),
            [tanh[0], tanh[2]]
        );
    }
    sandbox.ok("plot r --figure rates --title 'Mine, 2' --labels 'train.learning_rate=step, η' --to p.svg");
    let svg = sandbox.read("p.svg");
    assert!(svg.contains(">Mine, 2<") && svg.contains(">step, η<") && !svg.contains("Declared"), "{svg}");
}

#[test]
fn lists_are_typed_with_commas_or_repeated() {
    let sandbox = trained();
    let svg = |options: &str| {
        sandbox.ok(&format!("plot r --figure rates {options} --to p.svg"));
        sandbox.read("p.svg")
    };
    assert_eq!(svg("--log x,y"), svg("--log x --log y"));
    assert_ne!(svg("--log x,y"), svg("--log x"));
    assert_eq!(svg("--y-range -1,.5"), svg("--y-range '[-1, 0.5]'"));
    assert_ne!(svg("--y-range -1,.5"), svg(""));
    assert_eq!(svg("--lines -0.1 --lines 'max(x, 0.05)'"), svg("--lines -0.1 --lines '= max(x, 0.05)'"));
    assert!(svg("--caption '[1] says so.'").contains("[1] says so."));
}

#[test]
fn the_ending_chooses_the_format_and_the_bytes_repeat() {
    let sandbox = trained();
    for (name, start) in [("p.svg", &b"<svg"[..]), ("p.PNG", b"\x89PNG"), ("p.pdf", b"%PDF-"), ("p.csv", b"facet,")] {
        let written = |jobs: u32| {
            sandbox.ok(&format!("plot r --figure rates -j {jobs} --to {name}"));
            std::fs::read(sandbox.path(name)).unwrap()
        };
        assert!(written(1).starts_with(start), "{name}");
        assert_eq!(written(1), written(2), "{name}");
    }
    let pdf = String::from_utf8_lossy(&std::fs::read(sandbox.path("p.pdf")).unwrap()).into_owned();
    assert!(["+DejaVuSans", "/FontFile2", "/ToUnicode"].iter().all(|part| pdf.contains(part)));
    assert!(!pdf.contains("/Image") && pdf.len() < 50_000);
}

#[test]
fn an_unfinished_sweep_gets_a_notice() {
    let sandbox = trained();
    assert_eq!(sandbox.ok("plot r --figure rates --to p.csv").stderr, "");
    sandbox.ok("run e.toml --out part --shard 0/2");
    sandbox.ok(&format!("plot part {RATES} --color model.activation --to p.csv")).says("part is unfinished");
}

#[test]
fn bad_options_are_explained_and_write_nothing() {
    let sandbox = trained();
    sandbox.gradsweep("plot r --figure rates --to p.jpg").exits(2).says(".svg, .png, .pdf or .csv");
    for (options, remedy) in [
        ("", "no `x`"),
        ("--x epoch", "no `y`"),
        ("--figure rate", "`rates`"),
        (RATES, "no place for the axis `model.activation`"),
        ("--figure rates --y train_los", "train_loss"),
        ("--figure rates --x-range 1,0", "the lower first"),
        ("--figure rates --x-range 0,", "the value is missing"),
        ("--figure rates --where relu", "AXIS=VALUE"),
        ("--figure rates --kind pie", "heat_map"),
        ("--figure rates --lines 'x +'", "x +"),
        ("r --figure rates", "named twice"),
        ("nowhere --figure rates", "nowhere"),
    ] {
        sandbox.gradsweep(&format!("plot r {options} --to p.svg")).exits(2).says(remedy);
    }
    assert!(!sandbox.path("p.svg").exists() && !sandbox.path("p.jpg").exists());
}

#[test]
fn a_table_of_a_results_folder_is_never_written_over() {
    let sandbox = trained();
    let curves = sandbox.read("r/curves.csv");
    let line = format!("plot r {RATES} --color model.activation --to");
    sandbox.gradsweep(&format!("{line} r/curves.csv")).exits(2).says("is a table of a results folder");
    assert_eq!(sandbox.read("r/curves.csv"), curves);
    sandbox.ok(&format!("{line} curves.csv"));
}
