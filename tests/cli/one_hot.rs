//! A category of many levels is looked up, and gives the numbers of the same table with a column for each level.

use crate::support::{Row, Sandbox};

const LEVELS: usize = 40;

/// The category stands between two numbers. Its levels come in order, as its inputs do.
fn sandbox() -> Sandbox {
    let names: Vec<_> = (0..LEVELS).map(|level| format!("k{level:02}")).collect();
    let (mut short, mut wide) = ("a,kind,b,y\n".to_owned(), format!("a,{},b,y\n", names.join(",")));
    for row in 0..400 {
        let (level, a, b) = (row % LEVELS, (row % 7) as f64 / 4.0, (row % 11) as f64 / 8.0 - 0.5);
        let y = (level % 5) as f64 / 2.0 + a * b;
        let flags: Vec<_> = (0..LEVELS).map(|other| if other == level { "1" } else { "0" }).collect();
        short += &format!("{a},{},{b},{y}\n", names[level]);
        wide += &format!("{a},{},{b},{y}\n", flags.join(","));
    }
    let sandbox = Sandbox::with(
        r#"
        data = { path = "short.csv", target = "y", scale = "none" }
        model.hidden = [9]
        train.epochs = 4
        sweep.train.learning_rate = [0.01, 0.03, 0.1]
        output = { report = false, record = ["grad_norm"] }
        "#,
    );
    sandbox.write("short.csv", short);
    sandbox.write("wide.csv", wide);
    sandbox
}

fn without_ids(mut rows: Vec<Row>) -> Vec<Row> {
    rows.iter_mut().for_each(|row| row.retain(|name, _| name != "run" && name != "config"));
    rows
}

#[test]
fn training_gives_the_bits_of_the_written_out_table() {
    let sandbox = sandbox();
    for options in [
        "",
        "--set train.optimizer=sgd --set train.batch_size=8",
        "--set train.optimizer=sgd --set train.seeds=7 --set model.bias=false",
        "--set train.batch_size=full --set data.folds=3 --set train.precision=f32",
        "--set train.optimizer=sgd --set 'sweep.train.learning_rate=[0.1]' --set 'output.record=[\"sharpness\"]'",
    ] {
        sandbox.ok(&format!("run e.toml --out short {options}"));
        sandbox.ok(&format!("run e.toml --out wide --set data.path=wide.csv {options}"));
        for table in ["runs.csv", "curves.csv"] {
            let [short, wide] = ["short", "wide"].map(|out| without_ids(sandbox.table(&format!("{out}/{table}"))));
            assert!(!short.is_empty() && short == wide, "{table} differs with `{options}`");
        }
    }
}

#[test]
fn predictions_are_those_of_the_written_out_table_also_for_a_new_level() {
    let sandbox = sandbox();
    sandbox.write("short-new.csv", sandbox.read("short.csv") + "1,unheard of,2,0\n");
    sandbox.write("wide-new.csv", sandbox.read("wide.csv") + &format!("1,{}2,0\n", "0,".repeat(LEVELS)));
    let [short, wide] = ["short", "wide"].map(|name| {
        sandbox.ok(&format!("run e.toml --out {name} --set data.path={name}.csv"));
        sandbox.ok(&format!("export {name} --to {name}.safetensors"));
        sandbox.ok(&format!("predict {name}.safetensors {name}-new.csv")).stdout
    });
    assert_eq!(short.lines().count(), 402);
    assert_eq!(short, wide);
}
