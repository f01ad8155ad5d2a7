//! Experiments with many axes, cases, checks and exclusions. `benches/planning.py` times them.

use crate::support::{Sandbox, column, number, rows};

const MOONS: &str = "data = { generator = 'moons', rows = 8 }\ntrain.epochs = 1\noutput.report = false\n";

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|place| line(place) + "\n").collect()
}

#[test]
fn a_search_draws_from_forty_axes_of_each_kind() {
    let rates = lines(40, |layer| format!("train.layer_rates.{layer} = {{ log = [0.001, 1] }}"));
    let widths = lines(40, |layer| format!("model.hidden.{layer} = {{ linear = [1, 3] }}"));
    let activations = lines(40, |layer| format!("model.activation.{layer} = ['relu', 'tanh', 'elu']"));
    let conditional =
        "train.optimizer = ['adam', 'sgd', 'rmsprop']\ntrain.momentum = [0, 0.5]\ntrain.nesterov = [true, false]";
    let losses = "train.loss = ['mse', 'cross_entropy']";
    let sweep = format!("[sweep]\n{rates}{widths}{activations}{conditional}\n{losses}");
    let sandbox = Sandbox::with(&format!("{MOONS}search = {{ method = 'random', trials = 10 }}\n{sweep}"));
    sandbox.ok("run e.toml").says("10 runs of 10 configurations").says("for each train.loss:");
    sandbox.gradsweep("plan e.toml --set train.gamma=0.5").exits(2).says("no run uses `train.gamma`");
}

#[test]
fn each_of_many_cases_has_its_own_check() {
    let cases = lines(500, |case| format!("[cases.c.n{case}]\ntrain.epochs = {}\ntrain.seed = {case}", case % 3));
    let check = |case: usize| {
        let epochs = if case == 321 { 7 } else { case % 3 };
        format!(
            "[[check]]\nmetric = 'epochs'\nwhere = {{ train.optimizer = 'adam', c = 'n{case}' }}\nequals = {epochs}"
        )
    };
    let sandbox = Sandbox::with(&format!("{MOONS}{cases}{}", lines(500, check)));
    sandbox.gradsweep("check e.toml").exits(1).says("499 passed, 1 failed").says("c=n321");
}

#[test]
fn many_exclusions_remove_what_each_would() {
    let rate = |place: usize| (place + 1) as f64 / 1000.0;
    let rule = |place| format!("{{ train.beta1 = {}, train.learning_rate = {} }},", [0.0, 0.5][place % 2], rate(place));
    let sweep = "[sweep]\ntrain.beta1 = [0, 0.5]\ntrain.learning_rate = { linear = [0.001, 0.3], step = 0.001 }";
    let others = "{ train.learning_rate = { above = 0.25 } }, { train.beta1 = 0.7 }";
    let sandbox = Sandbox::with(&format!("{MOONS}{sweep}\nexclude = [\n{}{others}]", lines(300, rule)));
    let planned = sandbox.ok("plan e.toml --csv").says("e.toml:308: this `exclude` removes nothing");
    assert_eq!(planned.stderr.matches("removes nothing").count(), 1);
    let runs = rows(&planned.stdout);
    let rates: Vec<f64> = runs.iter().map(|run| number(run, "train.learning_rate")).collect();
    assert_eq!(rates, (1..250).step_by(2).chain((0..250).step_by(2)).map(rate).collect::<Vec<_>>());
    assert_eq!(column(&runs, "train.beta1")[124..126], ["0", "0.5"]);
}
