//! A model means the same in training, in a warm start and in `predict`.

use crate::support::{Row, Sandbox, column, number, rows};

/// With the `columns` in that order. `kind` follows `a`, and `u` and `v` are amounts.
fn table(columns: &[&str], rows: std::ops::Range<u32>) -> String {
    let cell = |name: &str, row: u32| match name {
        "a" => row.to_string(),
        "b" => (1000 + row * 37 % 11).to_string(),
        "colour" => ["red", "green", "blue"][row as usize / 25 % 3].to_owned(),
        "kind" => ["low", "middle", "high"][row as usize / 20 % 3].to_owned(),
        "u" => format!("{}.5", 3 * row),
        "v" => format!("-{}.25", 500 + row % 7),
        _ => format!("r{row}"),
    };
    let line = |row| columns.iter().map(|name| cell(name, row)).collect::<Vec<_>>().join(",") + "\n";
    columns.join(",") + "\n" + &rows.map(line).collect::<String>()
}

/// Has `start.safetensors`, from `e.toml` on `old.csv`.
fn trained(columns: &[&str], data: &str) -> Sandbox {
    let sandbox = Sandbox::with(&format!(
        "model.hidden = [6]\ntrain = {{ epochs = 30, learning_rate = 0.03 }}\noutput.report = false\n\
         [data]\npath = 'old.csv'\n{data}"
    ));
    sandbox.write("old.csv", table(columns, 0..60));
    sandbox.ok("run e.toml --out cold");
    sandbox.ok("export cold --to start.safetensors");
    sandbox
}

const WARM: &str = "run e.toml --out warm --set model.weights=start.safetensors --set data.path=new.csv";

fn predictions(sandbox: &Sandbox, arguments: &str) -> Vec<Row> {
    rows(&sandbox.ok(&format!("predict {arguments}")).stdout)
}

fn metadata(sandbox: &Sandbox, model: &str) -> serde_json::Value {
    let (_, header) = safetensors::SafeTensors::read_metadata(&std::fs::read(sandbox.path(model)).unwrap()).unwrap();
    serde_json::from_str(&header.metadata().as_ref().unwrap()["gradsweep"]).unwrap()
}

#[test]
fn a_warm_start_keeps_its_models_features_classes_and_scaling() {
    let sandbox = trained(&["a", "b", "colour", "kind"], "target = 'kind'");
    // Other means, another order, one more column, and neither `red` nor `low`.
    sandbox.write("new.csv", table(&["kind", "colour", "note", "b", "a"], 25..60));
    let expected = predictions(&sandbox, "start.safetensors new.csv --keep kind");
    let hits = expected.iter().filter(|row| row["kind"] == row["prediction"]).count();

    sandbox.ok(&format!("{WARM} --set train.epochs=0 --set data.folds=5")).says("has no input for them: `note`");
    let runs = sandbox.table("warm/runs.csv");
    assert_eq!(runs.iter().map(|run| 7.0 * number(run, "val_accuracy")).sum::<f64>().round(), hits as f64);
    for run in column(&runs, "run").into_iter().chain(["--refit"]) {
        sandbox.ok(&format!("export warm {run} --to next.safetensors"));
        assert_eq!(predictions(&sandbox, "next.safetensors new.csv --keep kind"), expected, "{run}");
    }
}

#[test]
fn a_warm_start_keeps_its_models_targets_and_their_scaling() {
    for scaling in ["scale = 'minmax'", "scale = 1000\nscale_target = false"] {
        let sandbox = trained(&["a", "b", "u", "v"], &format!("target = ['u', 'v']\n{scaling}"));
        sandbox.write("new.csv", table(&["v", "b", "u", "a"], 40..90));
        sandbox.write(
            "e.toml",
            "data = { target = ['v', 'u'], validation = 0 }\nmodel.hidden = [6]\ntrain.epochs = 0\noutput.report = false",
        );
        sandbox.ok(WARM);
        let expected = predictions(&sandbox, "start.safetensors new.csv --keep u --keep v");
        let error = |row, name| (number(row, name) - number(row, &format!("prediction_{name}"))).abs();
        let mae = expected.iter().map(|row| error(row, "u") + error(row, "v")).sum::<f64>() / 100.0;
        assert!((number(&sandbox.table("warm/runs.csv")[0], "train_mae") / mae - 1.0).abs() < 1e-12, "{scaling}");
        sandbox.ok("export warm --to next.safetensors");
        assert_eq!(predictions(&sandbox, "next.safetensors new.csv --keep u --keep v"), expected, "{scaling}");
    }
}

#[test]
fn a_warm_start_keeps_its_models_activations_unless_others_are_stated() {
    let sandbox = trained(&["a", "b", "u"], "target = 'u'");
    sandbox.write("new.csv", table(&["a", "b", "u"], 0..60));
    let warm = format!("{WARM} --set train.epochs=0 --set model.hidden=[4,3]");
    for activation in ["tanh", "[\"tanh\",\"sigmoid\"]"] {
        let model = format!("--set model.hidden=[4,3] --set 'model.activation={activation}' --set model.output=tanh");
        sandbox.ok(&format!("run e.toml --out cold {model}"));
        sandbox.ok("export cold --to start.safetensors");
        let expected = predictions(&sandbox, "start.safetensors new.csv");
        for (stated, is_same) in
            [("data.seed=0", true), ("model.activation=relu", false), ("model.output=linear", false)]
        {
            sandbox.ok(&format!("{warm} --set {stated}"));
            sandbox.ok("export warm --to next.safetensors");
            assert_eq!(predictions(&sandbox, "next.safetensors new.csv") == expected, is_same, "{activation} {stated}");
        }
    }
}

#[test]
fn a_warm_start_shares_a_ranking_with_a_cold_one_exactly_if_its_loss_has_the_same_scale() {
    let sandbox = trained(&["a", "b", "u"], "target = 'u'");
    for (rows, ranks) in [(0..60, ["1", "2"]), (0..90, ["1", "1"])] {
        sandbox.write("new.csv", table(&["a", "b", "u"], rows));
        sandbox.ok(
            r#"run e.toml --out out --set data.path=new.csv --set 'sweep.model.weights=["none", "start.safetensors"]'"#,
        );
        assert_eq!(column(&sandbox.table("out/summary.csv"), "rank"), ranks);
    }
}

#[test]
fn what_a_warm_start_cannot_match_is_an_error() {
    let sandbox = trained(&["a", "b", "kind"], "target = 'kind'");
    let whole = table(&["a", "b", "kind"], 0..60);
    for (data, setting, cause) in [
        (whole.replace("a,b", "a,c"), "data.seed=0", "no column `b`, which the starting model needs"),
        (whole.replace("high", "huge"), "data.seed=0", "has no class `huge`"),
        (whole.clone(), "data.drop=b", "needs the feature `b`, which is left out"),
        (whole.clone(), "data.categorical=b", "reads column `b` as a number"),
        (whole.clone(), "data.scale=minmax", "is not how the starting model scales"),
        (whole.clone(), "data.scale=none", "is not how the starting model scales"),
    ] {
        sandbox.write("new.csv", data);
        sandbox.gradsweep(&format!("{WARM} --set {setting}")).exits(2).says(cause);
    }
    let sandbox = trained(&["a", "u", "v"], "target = ['u', 'v']");
    sandbox.write("new.csv", table(&["a", "b", "u", "v"], 0..60));
    sandbox.gradsweep(&format!("{WARM} --set data.scale_target=false")).exits(2).says("`data.scale_target = true`");
    sandbox.gradsweep(&format!("{WARM} --set 'data.target=[\"u\", \"b\"]'")).exits(2).says("predicts `u`, `v`");
}

#[test]
fn a_warm_start_has_the_id_of_its_bare_weights_exactly_if_it_has_their_numbers() {
    let sandbox = trained(&["a", "b", "colour", "u"], "target = 'u'");
    let bytes = std::fs::read(sandbox.path("start.safetensors")).unwrap();
    let tensors = safetensors::SafeTensors::deserialize(&bytes).unwrap().tensors();
    sandbox.write("bare.safetensors", safetensors::serialize(tensors, None).unwrap());
    for (rows, is_same) in [(0..60, true), (5..65, false)] {
        sandbox.write("new.csv", table(&["a", "b", "colour", "u"], rows));
        let [own, bare] = ["start", "bare"].map(|name| {
            sandbox.ok(&WARM.replace("start", name));
            sandbox.table("warm/runs.csv").remove(0)
        });
        assert_eq!([own["run"] == bare["run"], own["val_loss"] == bare["val_loss"]], [is_same; 2]);
    }
}

/// Has `m.safetensors`, which predicts the sum of its features.
fn adder(training: &str, features: usize, data: &str) -> Sandbox {
    let weights = vec!["[1]"; features].join(", ");
    let sandbox = Sandbox::with(&format!(
        "model.weights = [[{weights}]]\ntrain.epochs = 0\noutput.report = false\n[data]\npath = 'old.csv'\n\
         target = -1\ntask = 'regression'\nvalidation = 0\nscale = 'none'\nscale_target = false\n{data}"
    ));
    sandbox.write("old.csv", training);
    sandbox.ok("run e.toml --out out");
    sandbox.ok("export out --to m.safetensors");
    sandbox
}

fn sums(sandbox: &Sandbox, data: &str, options: &str) -> Vec<f64> {
    sandbox.write("new.csv", data);
    predictions(sandbox, &format!("m.safetensors new.csv {options}"))
        .iter()
        .map(|row| number(row, "prediction"))
        .collect()
}

#[test]
fn a_model_remembers_what_was_stated_of_its_file() {
    let commas = adder("a;b;y\n1.000;2,5;0\n3;4;1\n", 2, "decimal = ','");
    assert_eq!(sums(&commas, "a;b\n1.037;2\n", ""), [1039.0]);
    assert_eq!(sums(&commas, "a;b\n1.125;2\n", "--decimal ."), [3.125]);

    let tildes = adder("a~b~y\n1~2~0\n3~4~1\n", 2, "delimiter = '~'");
    assert_eq!(sums(&tildes, "a~b~note\n1~2~x,y\n", ""), [3.0]);
    assert_eq!(sums(&tildes, "a,b\n1,2\n", ""), [3.0]);

    // pandas would write that first row as names.
    let bare = adder("5,1,2,3,0\n4,5,6,7,1\n", 4, "header = false");
    assert_eq!(sums(&bare, "0,1,2,3\n4,5,6,7\n", ""), [6.0, 22.0]);
    assert_eq!(sums(&bare, "0,1,2,3\n4,5,6,7\n", "--header true"), [22.0]);
    bare.write("new.csv", "a,b,c,d\n1,2,3,4\n");
    bare.gradsweep("predict m.safetensors new.csv").exits(2).says("--header=true");

    let formats = [commas, tildes, bare].map(|sandbox| metadata(&sandbox, "m.safetensors")["format"].as_u64());
    assert_eq!(formats, [Some(2), Some(1), Some(2)]);
}

#[test]
fn predict_asks_where_a_point_may_mark_thousands() {
    let detected = adder("a;b;y\n1,5;2,5;0\n3;4;1\n", 2, "");
    let stated = adder("a;b;y\n1,5;2,5;0\n3;4;1\n", 2, "decimal = ','");
    for (sandbox, file) in [(&detected, "a;b\n1.125;0\n"), (&stated, "a,b,c\n1.125,0,0\n")] {
        assert_eq!(sums(sandbox, file, "--decimal ,"), [1125.0]);
        assert_eq!(sums(sandbox, file, "--decimal ."), [1.125]);
        sandbox.gradsweep("predict m.safetensors new.csv").exits(2).says("line 2: `1.125`").says("--decimal");
    }
    assert_eq!(sums(&detected, "a;b\n1.125;0.5\n", ""), [1.625]);
    assert_eq!(sums(&detected, "a;b;note\n1;2;1.125\n", ""), [3.0]);
    assert_eq!(sums(&stated, "a,b,c\n1.125,\"0,5\",0\n", ""), [1125.5]);
}

#[test]
fn predict_gives_a_row_for_each_row() {
    // The means are 20 and 300.
    let two = adder("a,b,y\n10,200,0\n30,400,1\n", 2, "");
    assert_eq!(sums(&two, "a,b\n1,2\n,\n3,4\n", ""), [3.0, 320.0, 7.0]);
    assert_eq!(sums(&two, "a,b\n,\n1,2\n , \n\n", "--keep a"), [320.0, 3.0, 320.0]);
    assert_eq!(sums(&two, ",\n1,2\n3,4\n", "--header false"), [320.0, 3.0, 7.0]);
    assert_eq!(sums(&two, "a,b\n1,2\n\n3,4\n", ""), [3.0, 7.0]);
    two.ok("predict m.safetensors new.csv").says("line 3 holds no row");

    let one = adder("a,y\n10,0\n30,1\n", 1, "");
    assert_eq!(sums(&one, "a\n\n1\n\n\"\"\n3\n\n", ""), [20.0, 1.0, 20.0, 20.0, 3.0]);
    assert_eq!(sums(&one, "a\n1,5\n\n2,25\n3,5\n", ""), [1.5, 20.0, 2.25, 3.5]);
    assert_eq!(sums(&one, &format!("a\n{}2\n", "1\n\n".repeat(200_000)), "").len(), 400_001);
}

#[test]
fn errors_are_true_for_huge_and_tiny_targets() {
    // Always predicting the mean, or 0, is off by 1, 1, 7 and 7 units, so the rmse is 5.
    for (exponent, settings) in [
        (160, ""),
        (-170, ""),
        (280, ""),
        (160, "--set data.scale_target=false --set train.loss=mae"),
        (-170, "--set data.scale_target=false"),
    ] {
        let sandbox = Sandbox::with(
            "data = { path = 'd.csv', target = 'y', validation = 0, task = 'regression' }\n\
             model.init = 0\ntrain.epochs = 0\noutput.report = false",
        );
        let rows = format!("1,1e{exponent}\n2,-1e{exponent}\n3,7e{exponent}\n4,-7e{exponent}\n");
        sandbox.write("d.csv", format!("x,y\n{}", rows.repeat(10)));
        let said = sandbox.ok(&format!("run e.toml --out out {settings}")).stdout;
        let (run, unit) = (&sandbox.table("out/runs.csv")[0], format!("1e{exponent}").parse::<f64>().unwrap());
        let scores = [number(run, "train_rmse") / unit, number(run, "train_mae") / unit, number(run, "train_r2")];
        assert!(scores.iter().zip([5.0, 4.0, 0.0]).all(|(score, right)| (score - right).abs() < 1e-12), "{run:?}");
        let (_, naive) = said.split_once("Always predicting the mean scores train_rmse ").expect(&said);
        let naive: f64 = naive.split_once(".\n").unwrap().0.parse().unwrap();
        assert!((naive / unit - 5.0).abs() < 1e-3, "{said}");
    }
}
