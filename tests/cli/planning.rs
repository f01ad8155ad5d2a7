//! From a file to its runs.

use crate::support::{Row, Sandbox, column, rows};

const DATA: &str = "data = { x = [[1], [2]], y = [1, 2] }\n";

fn planned(text: &str, arguments: &str) -> Vec<Row> {
    rows(&Sandbox::with(&format!("{DATA}{text}")).ok(&format!("plan e.toml --csv {arguments}")).stdout)
}

fn rates(range: &str) -> Vec<Row> {
    planned(&format!("sweep.train.learning_rate = {range}"), "")
}

#[test]
fn ranges_give_the_values_that_a_person_would_type() {
    const RATE: &str = "train.learning_rate";
    let tenths = rates("{ linear = [8, 9.8], step = 0.1 }");
    assert_eq!(
        column(&tenths, RATE),
        (80..=98).map(|tenths| (f64::from(tenths) / 10.0).to_string()).collect::<Vec<_>>()
    );
    assert_eq!(rates("{ linear = [0.1, 0.3], step = 0.1 }"), rates("[0.1, 0.2, 0.3]"));
    assert_eq!(
        rates("{ linear = [0.1, 0.5], count = 5 }")[2]["run"],
        planned("train.learning_rate = 0.3", "")[0]["run"]
    );
    assert_eq!(rates("{ log = [1e-4, 1e3], count = 8 }"), rates("[1e-4, 1e-3, 0.01, 0.1, 1, 10, 100, 1000]"));
    assert_eq!(rates("{ log = [1e-30, 1e30], count = 5 }"), rates("[1e-30, 1e-15, 1, 1e15, 1e30]"));
    assert_eq!(rates("{ log = [0.8, 0.05], count = 5 }"), rates("[0.8, 0.4, 0.2, 0.1, 0.05]"));
    let (coarse, fine) = (rates("{ log = [3e-4, 0.7], count = 8 }"), rates("{ log = [3e-4, 0.7], count = 22 }"));
    assert_eq!(coarse, fine.into_iter().step_by(3).collect::<Vec<_>>());
    let starts = planned("sweep.model.init = { linear = [-0.3, 0.3], count = 7 }", "");
    assert_eq!(column(&starts, "model.init"), ["-0.3", "-0.2", "-0.1", "0", "0.1", "0.2", "0.3"]);
}

#[test]
fn overrides_are_toml_or_bare_text() {
    for (written, set) in [
        ("learning_rate = 0.001", "learning_rate=1e-3"),
        ("learning_rate = 1.0", "learning_rate=1"),
        ("optimizer = 'sgd'", "optimizer=sgd"),
    ] {
        assert_eq!(planned(&format!("train.{written}"), ""), planned("", &format!("--set train.{set}")));
    }
    let sandbox = Sandbox::with(DATA);
    sandbox.ok("run e.toml --out out");
    sandbox.gradsweep("show out 3e563").exits(2).says("no run `3e563`");
    let id = &sandbox.table("out/runs.csv")[0]["run"];
    sandbox.ok(&format!("show out {}", &id[..5])).says(id);
}

#[test]
fn equal_configurations_are_trained_once() {
    let sandbox = Sandbox::with(&format!("{DATA}sweep.train.learning_rate = [0.1, 1e-1, 0.2]"));
    sandbox.ok("plan e.toml").says("2 configurations").says("notice: 1 of the sweep's points equal earlier ones");
    let sandbox = Sandbox::with(&format!("{DATA}cases.name.a = {{}}\ncases.name.b.train.epochs = 100"));
    sandbox.ok("run e.toml --out out");
    let runs = sandbox.table("out/runs.csv");
    assert_eq!((column(&runs, "name"), &runs[0]["run"]), (vec!["a", "b"], &runs[1]["run"]));
    assert_eq!(sandbox.read("out/trace.jsonl").matches(r#""message":"run""#).count(), 1);
}

const CROSSED: &str = r#"
[sweep]
train.optimizer = ["sgd", "adam"]
"model.hidden.0" = { linear = [8, 24], step = 8 }
train.momentum = [0, 0.9]
train.epochs = [1, 2, 3]
zip = [["model.hidden.0", "train.epochs"]]
exclude = [{ train.optimizer = "adam", model.hidden.0 = { min = 16 } }, { shape = "deep", train.momentum = { below = 0.5 } }]
[cases.shape.shallow]
model.hidden = [8]
[cases.shape.deep]
model.hidden = [8, 8]
"#;

fn points(runs: &[Row]) -> Vec<String> {
    let axes = ["shape", "train.optimizer", "model.hidden.0", "train.momentum", "train.epochs"];
    runs.iter()
        .map(|run| axes.iter().filter_map(|axis| run.get(*axis).cloned()).collect::<Vec<_>>().join(" "))
        .collect()
}

#[test]
fn settings_are_dropped_then_excluded_in_plan_order() {
    let expected = "shallow sgd 8 0 1,shallow sgd 8 0.9 1,shallow sgd 16 0 2,shallow sgd 16 0.9 2,shallow sgd 24 0 3,\
                    shallow sgd 24 0.9 3,shallow adam 8 none 1,deep sgd 8 0.9 1,deep sgd 16 0.9 2,deep sgd 24 0.9 3,deep adam 8 none 1";
    assert_eq!(points(&planned(CROSSED, "")).join(","), expected);
    assert_eq!(points(&planned(CROSSED, "--set train.epochs=2 --set shape=deep")), ["deep sgd 16 0.9 2"]);
    let seeds = planned(
        "train.seeds = 4\nsweep.train.epochs = [1, 2]\nsweep.exclude = [{ seed = { min = 2 }, train.epochs = 1 }]",
        "",
    );
    assert_eq!(column(&seeds, "seed"), ["0", "1", "0", "1", "2", "3"]);
}

#[test]
fn exclude_can_remove_a_combination_that_could_not_be_trained() {
    let text = "data.task = 'classification'\nsweep.model.output = ['linear', 'sigmoid']\nsweep.train.loss = ['mse', 'cross_entropy']\n";
    Sandbox::with(&format!("{}{text}", "data.x = [[1], [2]]\ndata.y = [0, 1]\n"))
        .gradsweep("plan e.toml")
        .exits(2)
        .says("probabilities");
    let text = format!(
        "data.x = [[1], [2]]\ndata.y = [0, 1]\n{text}sweep.exclude = [{{ model.output = 'linear', train.loss = 'cross_entropy' }}]"
    );
    Sandbox::with(&text).ok("plan e.toml").says("3 configurations");
}

#[test]
fn a_file_overrides_its_base_key_by_key() {
    let sandbox = Sandbox::with("extends = 'base/base.toml'\ntrain.optimizer = 'adam'\nmodel.hidden = [3]");
    sandbox.write("base/data.csv", "a,b\n1,0.5\n2,1.5\n3,2.5\n4,3.5\n5,4.5\n");
    sandbox.write("base/base.toml", "data = { path = 'data.csv', target = 'b' }\n[train]\nmomentum = 0.9\n[sweep]\ntrain.optimizer = ['sgd', 'adam']\ntrain.epochs = [1, 2]\nmodel.hidden.0 = [1, 2]");
    let planned = sandbox.ok("plan e.toml --csv").says("base.toml:3: no run uses `train.momentum`");
    assert_eq!(points(&rows(&planned.stdout)), ["1", "2"]);
    sandbox.ok("plan base/base.toml --set train.optimizer=adam").says("notice");
    sandbox.gradsweep("plan e.toml --set train.rho=0.5").exits(2).says("no run uses `train.rho`");
}

#[test]
fn the_resolved_experiment_and_each_runs_own_give_the_same_runs() {
    let sandbox = Sandbox::with(&format!(
        "data = {{ generator = 'moons', folds = 2, rows = 20 }}\ntrain.layer_rates.0 = 0.1\n{CROSSED}"
    ));
    sandbox.ok("run e.toml --out first --set train.seeds=[7] --set train.optimizer=adam");
    sandbox.ok("run first/experiment.toml --out second");
    sandbox.assert_same_tables("first", "second");
    for run in sandbox.table("first/runs.csv") {
        sandbox.ok(&format!("run first/runs/{}/experiment.toml --out alone", run["run"]));
        assert!(sandbox.table("alone/runs.csv")[0].iter().all(|(name, value)| run[name] == *value), "{run:?}");
    }
}

#[test]
fn ids_follow_what_is_trained_and_nothing_else() {
    let id = |text: &str| planned(text, "")[0]["run"].clone();
    for same in [
        "train.seeds = 5",
        "output.curve_points = 0",
        "train.beta1 = 0.9",
        "train.layer_rates = [0.01]",
        "cases.c.d = {}",
        "description = 'x'",
    ] {
        assert_eq!(id(same), id(""), "{same}");
    }
    for other in
        ["train.seed = 1", "train.beta1 = 0.8", "train.precision = 'f32'", "model.init = 0", "train.epochs = 99"]
    {
        assert_ne!(id(other), id(""), "{other}");
    }
}

#[test]
fn plan_notices_when_updates_differ_along_an_axis() {
    let sandbox = Sandbox::with("data.generator = 'linear'\nsweep.train.batch_size = [10, 100]");
    sandbox.ok("plan e.toml").says("updates differs along `train.batch_size`");
    assert_eq!(sandbox.ok("plan e.toml --set train.steps=200").stderr, "");
}

#[test]
fn an_axis_overrides_items_and_cases_with_a_notice() {
    let id = |text: &str| planned(text, "")[0]["run"].clone();
    assert_eq!(id("model.hidden.0 = 3\nsweep.model.hidden = [[2]]"), id("model.hidden = [2]"));
    for text in [
        "model.hidden.0 = 3\nsweep.model.hidden = [[2]]",
        "cases.c.a.train.epochs = 1\nsweep.train.epochs = [2]",
        "train.epochs = 1\ncases.c.a.train.epochs = 2",
    ] {
        Sandbox::with(&format!("{DATA}{text}")).ok("plan e.toml").says("e.toml:2: no run uses this value");
    }
    let activations = "model.hidden = [2]\nsweep.model.activation = ['tanh', 'relu', 'elu']\nsweep.exclude = [{ model.activation = ['tanh', 'relu'] }]";
    assert_eq!(column(&planned(activations, ""), "model.activation"), ["elu"]);
}

#[test]
fn a_child_may_end_what_its_base_sweeps() {
    let sandbox = Sandbox::with("extends = 'base.toml'\ndata.inputs = 3\ncases.c.a.train.beta1 = 0.5\ntrain.steps = 5");
    sandbox.write("base.toml", "data.generator = 'linear'\nsearch.per = ['data.inputs']\nsweep = { data.inputs = [1, 2], train.beta1 = [0, 0.1], train.epochs = [1, 2] }");
    sandbox.ok("run e.toml --out first").says("1 run of 1 configuration");
    sandbox.ok("run first/experiment.toml --out second");
    sandbox.assert_same_tables("first", "second");
    sandbox
        .write("e.toml", "extends = 'base.toml'\n[[check]]\nmetric = 'epochs'\nmax = 9\nwhere = { train.beta1 = 0.7 }");
    sandbox.gradsweep("run e.toml --set train.seeds=2").exits(2).says("selects no run");
}

#[test]
fn only_axes_that_change_the_data_or_the_loss_are_ranked_apart() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", (0..30).fold("x,y\n".to_string(), |text, row| format!("{text}{row},{row}.5\n")));
    for (text, ranking) in [
        ("sweep.model.output = ['linear', 'softplus']", "val_loss for each model.output."),
        ("sweep.model.output = ['elu', 'softplus']", "val_loss."),
        ("cases.c = { a.train.loss = 'mse', b.train.epochs = 3 }", "val_loss."),
        ("cases.c = { a.train.loss = 'mae', b.train.epochs = 3 }", "val_loss for each c."),
        ("cases.c = { a.data.rows = 5, b = { data.rows = 5, train.epochs = 3 } }", "val_loss."),
        ("cases.c = { a.data.rows = 5, b.train.epochs = 3 }", "val_loss for each c."),
    ] {
        sandbox.write("e.toml", format!("data = {{ path = 't.csv', target = 'y' }}\n{text}"));
        sandbox.ok("plan e.toml").says(&format!("ranked by {ranking}"));
    }
}
