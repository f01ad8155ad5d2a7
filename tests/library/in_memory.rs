//! Training on a table from memory.

use gradsweep::{Experiment, Options, Plan, Sweep, Table};

const SETTINGS: &str = "data.target = 'kind'\ntrain = { epochs = 4, seeds = 2 }\nsweep.model.hidden = [[], [3]]";
const ROWS: usize = 40;

fn size(row: usize) -> f64 {
    (row * 7 % 11) as f64 / 4.0
}

fn kind(row: usize) -> &'static str {
    if size(row) > 1.0 { "large" } else { "small" }
}

fn table() -> Table {
    Table::builder()
        .numbers("size", (0..ROWS).map(size))
        .text("kind", (0..ROWS).map(|row| Some(kind(row))))
        .build()
        .unwrap()
}

fn run(experiment: Experiment, out: &std::path::Path) -> Sweep {
    Sweep::run(Plan::new(experiment).unwrap(), &Options { out: Some(out.into()), ..Options::default() }, |_| {})
        .unwrap()
}

#[test]
fn a_table_gives_the_runs_of_its_file_and_is_needed_again_only_for_models() {
    let folder = tempfile::tempdir().unwrap();
    let (file, out) = (folder.path().join("table.csv"), folder.path().join("out"));
    let rows: String = (0..ROWS).map(|row| format!("{},{}\n", size(row), kind(row))).collect();
    std::fs::write(&file, format!("size,kind\n{rows}")).unwrap();

    let trained = run(Experiment::from_toml(SETTINGS, &[]).unwrap().with_table(table()).unwrap(), &out);
    assert_eq!(trained.trained(), 4);
    let model = |sweep: &Sweep| sweep.find("best")?.model(&Options::default(), |_| {});
    let expected = model(&trained).unwrap();

    let opened = Sweep::open(&out).unwrap();
    assert_eq!(opened.finished(), 4);
    assert!(model(&opened).unwrap_err().to_string().contains("given in memory"));
    assert_eq!(model(&opened.with_table(table())).unwrap(), expected);

    let of_file = Experiment::from_toml(SETTINGS, &[&format!("data.path={}", file.display())]).unwrap();
    let again = run(of_file, &out);
    assert_eq!((again.trained(), again.reused()), (0, 4));
    assert_eq!(model(&again).unwrap(), expected);
}

#[test]
fn a_table_takes_the_place_of_any_other_source() {
    for source in ["data.path = 'nowhere.csv'", "data.generator = 'moons'\ndata.noise = 0.1"] {
        let experiment = Experiment::from_toml(&format!("{source}\n{SETTINGS}"), &[]).unwrap();
        let plan = Plan::new(experiment.with_table(table()).unwrap()).unwrap();
        assert_eq!(plan.datasets().next().unwrap().classes(), ["large", "small"]);
    }
}
