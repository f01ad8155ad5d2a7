//! A results folder stands alone: it describes one experiment, and reads as it was written.

use std::collections::BTreeSet;

use crate::background::{Background, finished_runs, wait_until};
use crate::support::{Sandbox, TABLES, column};

const MOONS: &str = "data.generator = 'moons'\nmodel.hidden = [4]\ntrain.epochs = 5\n";
const OF_A_FILE: &str = r#"
data = { path = "data/a.csv", target = "y" }
train = { epochs = 3, seeds = 2 }
sweep.train.learning_rate = [0.01, 0.1]
"#;

fn table(slope: f64) -> String {
    (0..30).fold("x,y\n".into(), |text, row| format!("{text}{row},{}\n", f64::from(row) * slope + 0.5))
}

fn write_project(sandbox: &Sandbox, folder: &str) {
    sandbox.write(&format!("{folder}/e.toml"), OF_A_FILE);
    sandbox.write(&format!("{folder}/data/a.csv"), table(2.0));
    sandbox.write(&format!("{folder}/data/b.csv"), table(-1.0));
}

fn rename(sandbox: &Sandbox, from: &str, to: &str) {
    std::fs::create_dir_all(sandbox.path(to).parent().unwrap()).unwrap();
    std::fs::rename(sandbox.path(from), sandbox.path(to)).unwrap();
}

fn bytes(sandbox: &Sandbox, name: &str) -> Vec<u8> {
    std::fs::read(sandbox.path(name)).unwrap()
}

fn names_in(sandbox: &Sandbox, folder: &str) -> BTreeSet<String> {
    let entries = sandbox.path(folder).read_dir().unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn a_warm_start_can_be_overwritten_or_removed() {
    let sandbox = Sandbox::with(MOONS);
    sandbox.ok("run e.toml --out cold");
    sandbox.ok("export cold --to w.safetensors");
    sandbox.ok("run e.toml --out warm --set model.weights=w.safetensors");
    let state = || {
        let shown = sandbox.ok("show warm").stdout;
        sandbox.ok("export warm --to model.safetensors");
        (shown, ["warm/runs.csv", "warm/report.html", "model.safetensors"].map(|name| bytes(&sandbox, name)))
    };
    let before = state();
    sandbox.ok("export warm --to w.safetensors");
    for _ in ["overwritten", "removed"] {
        sandbox.ok("report warm");
        sandbox.ok("merge warm");
        assert!(state() == before);
        let _ = std::fs::remove_file(sandbox.path("w.safetensors"));
    }
    sandbox.ok("run warm/experiment.toml --out warm").says("Trained 0 runs");
    sandbox.ok("merge elsewhere warm");
    std::fs::remove_dir_all(sandbox.path("warm")).unwrap();
    sandbox.ok("export elsewhere --to again.safetensors");
    assert!(bytes(&sandbox, "again.safetensors") == before.1[2]);
}

#[test]
fn equal_warm_starts_stay_apart_for_conditions() {
    let sandbox = Sandbox::with(MOONS);
    sandbox.ok("run e.toml --out cold");
    sandbox.ok("export cold --to best.safetensors");
    sandbox.ok("export cold --to last.safetensors");
    let sweep = "[sweep]\nmodel.weights = ['best.safetensors', 'last.safetensors']\ntrain.learning_rate = [0.1, 0.2]\n\
                 exclude = [{ model.weights = 'best.safetensors', train.learning_rate = 0.1 }]";
    sandbox.write("e.toml", format!("{MOONS}{sweep}"));
    sandbox.ok("run e.toml --out whole").says("2 runs of 2");
    sandbox.ok("run e.toml --out shared --shard 0/2");
    sandbox.ok("run shared/experiment.toml --out shared --shard 1/2");
    sandbox.ok("merge shared");
    sandbox.assert_same_tables("whole", "shared");
}

#[test]
fn a_killed_run_leaves_the_finished_results_readable() {
    let halving = "search = { halving = 2, min_epochs = 2 }";
    let endless = "--set 'sweep.train.epochs=[5, 1_000_000_000]'";
    for (search, change) in [("", ""), ("", "--set output.record=grad_norm"), (halving, "")] {
        let sandbox = Sandbox::with(&format!("{MOONS}sweep.train.learning_rate = [0.01, 0.1, 0.2]\n{search}"));
        sandbox.ok("run e.toml --out out");
        let running = Background::start(&sandbox, &format!("run e.toml --out out {endless} {change}"));
        wait_until(|| {
            sandbox.read("out/experiment.toml").contains("1000000000")
                || sandbox.path("out/next-experiment.toml").exists()
        });
        assert!(running.kill());
        for run in sandbox.table("out/runs.csv") {
            sandbox.ok(&format!("show out {}", run["run"])).says(&run["status"]);
        }
    }
}

#[test]
fn an_edited_experiment_in_the_folder_changes_nothing() {
    let sandbox = Sandbox::with(MOONS);
    sandbox.ok("run e.toml --out out");
    let shown = sandbox.ok("show out best").stdout;
    sandbox.write("out/experiment.toml", "no longer TOML");
    assert_eq!(sandbox.ok("show out best").stdout, shown);
}

#[test]
fn a_damaged_plan_is_named_and_mended_by_running() {
    let sandbox = Sandbox::with(&format!("{MOONS}sweep.train.optimizer = ['sgd', 'adam']"));
    sandbox.ok("run e.toml --out out");
    let (plan, runs) = (sandbox.read("out/plan.json"), sandbox.read("out/runs.csv"));
    let changes = [
        (&plan[plan.len() / 2..], ""),
        (r#""configurations":[[0,2,0]]"#, r#""configurations":[[0,3,0]]"#),
        (r#""configurations":[[0,2,0]]"#, r#""configurations":[[0,2,1]]"#),
        (r#""dataset":0"#, r#""dataset":1"#),
        (r#""ranked_per":[]"#, r#""ranked_per":[1]"#),
        (r#""train.epochs":5"#, r#""train.epochs":-5"#),
        (r#""widths":[2,4,1]"#, r#""widths":[]"#),
    ];
    for (whole, damaged) in changes {
        assert!(plan.contains(whole), "{whole}");
        sandbox.write("out/plan.json", plan.replace(whole, damaged));
        for command in ["show out", "merge out", "report out", "export out --to m.onnx"] {
            sandbox.gradsweep(command).exits(2).says("plan.json is missing or damaged");
        }
        assert_eq!(sandbox.read("out/runs.csv"), runs);
    }
    for options in ["", "--shard 0/2"] {
        sandbox.write("out/plan.json", "{");
        sandbox.ok(&format!("run e.toml --out out {options}")).says("Trained 0 runs");
        sandbox.ok("show out");
    }
}

#[test]
fn run_folders_are_those_of_the_tables() {
    let sandbox = Sandbox::with(&format!("{MOONS}train.seeds = 3"));
    sandbox.ok("run e.toml --out out");
    let annotated = sandbox.table("out/runs.csv")[0]["run"].clone();
    sandbox.write(&format!("out/runs/{annotated}/notes.txt"), "mine");
    sandbox.ok("run e.toml --out out --set train.epochs=6");
    let runs = sandbox.table("out/runs.csv");
    let expected = column(&runs, "run").into_iter().chain([&*annotated]).map(String::from).collect();
    assert_eq!(names_in(&sandbox, "out/runs"), expected);
    assert_eq!(names_in(&sandbox, &format!("out/runs/{annotated}")), ["notes.txt".into()].into());
    sandbox.ok("run e.toml --out out --set train.epochs=6 --set output.run_folders=false");
    assert_eq!(names_in(&sandbox, "out/runs"), [annotated].into());
}

#[test]
fn no_table_stands_beside_another_experiment() {
    let sandbox = Sandbox::with(&format!("{MOONS}train.seeds = 4"));
    sandbox.ok("run e.toml --out out");
    let runs = sandbox.read("out/runs.csv");
    sandbox.ok("run e.toml --out out --shard 0/2");
    assert_eq!(sandbox.read("out/runs.csv"), runs, "the experiment is the same");

    sandbox.ok("run e.toml --out out --shard 0/2 --set train.epochs=3");
    for stale in TABLES.into_iter().chain(["runs", "report.html", "figures"]) {
        assert!(!sandbox.path("out").join(stale).exists(), "{stale}");
    }
    sandbox.ok("run e.toml --out out").says("Trained 0 runs");
    assert_eq!(sandbox.read("out/runs.csv"), runs);

    let endless = Background::start(&sandbox, "run e.toml --out out --set train.epochs=1_000_000_000");
    wait_until(|| sandbox.path("out/next-experiment.toml").exists());
    assert!(endless.kill());
    assert_eq!(sandbox.read("out/runs.csv"), runs);
    assert!(sandbox.read("out/experiment.toml").contains("epochs = 5"));
    sandbox.ok("show out").says("4 done").says("from before out/next-experiment.toml");
    sandbox.ok("run e.toml --out out");
    assert_eq!(sandbox.ok("show out").stderr, "");
}

#[test]
fn a_folder_moves_with_its_project_or_alone() {
    let sandbox = Sandbox::new();
    write_project(&sandbox, "first");
    sandbox.ok("run first/e.toml --out first/results/e");
    sandbox.ok("export first/results/e --to expected.onnx");

    sandbox.ok("merge first/results/e");
    rename(&sandbox, "first/results/e", "archive/deep/e");
    sandbox.ok("export archive/deep/e --to alone.onnx");
    rename(&sandbox, "archive/deep/e", "first/results/e");

    rename(&sandbox, "first", "some/where/else");
    sandbox.ok("export some/where/else/results/e --to moved.onnx");
    for model in ["alone.onnx", "moved.onnx"] {
        assert!(bytes(&sandbox, model) == bytes(&sandbox, "expected.onnx"), "{model}");
    }
    sandbox.ok("run some/where/else/results/e/experiment.toml --out again");
    sandbox.assert_same_tables("again", "some/where/else/results/e");
    let run = &sandbox.table("again/runs.csv")[3]["run"];
    sandbox.ok(&format!("run some/where/else/results/e/runs/{run}/experiment.toml --out one"));
    assert_eq!(&sandbox.table("one/runs.csv")[0]["run"], run);

    sandbox.write("some/where/else/data/a.csv", table(3.0));
    sandbox.gradsweep("export some/where/else/results/e --to m.onnx").exits(2).says("the data has changed");
}

#[cfg(unix)]
#[test]
fn paths_hold_where_the_results_or_the_data_are_links() {
    let sandbox = Sandbox::new();
    write_project(&sandbox, "project");
    rename(&sandbox, "project/data", "disk/data");
    std::fs::create_dir_all(sandbox.path("scratch/deep")).unwrap();
    for (target, link) in [("disk/data", "project/data"), ("scratch/deep", "project/results")] {
        std::os::unix::fs::symlink(sandbox.path(target), sandbox.path(link)).unwrap();
    }
    for out in ["project/results/e", "project/plain"] {
        sandbox.ok(&format!("run project/e.toml --out {out}"));
        sandbox.ok(&format!("run {out}/experiment.toml --out {out}")).says("Trained 0 runs");
    }
    assert!(sandbox.read("project/plain/experiment.toml").contains(r#"path = "../data/a.csv""#));
}

#[test]
fn swept_paths_are_as_written_in_every_copy_of_a_project() {
    let sandbox = Sandbox::new();
    let swept = "sweep.data.path = ['data/a.csv', './data/b.csv']\n\
                 [[check]]\nmetric = 'val_loss'\nwhere = { data.path = ['data/b.csv'] }\nmin = 0";
    for copy in ["one", "other/copy"] {
        write_project(&sandbox, copy);
        sandbox.write(&format!("{copy}/e.toml"), format!("{OF_A_FILE}{swept}"));
        sandbox.ok(&format!("run {copy}/e.toml --out {copy}/out"));
        sandbox.ok(&format!("check {copy}/out/experiment.toml")).says("4 of 4 runs");
    }
    assert_eq!(
        column(&sandbox.table("one/out/runs.csv"), "data.path")[..3],
        ["data/a.csv", "data/a.csv", "./data/b.csv"]
    );
    sandbox.assert_same_tables("one/out", "other/copy/out");

    // As the tasks of `submit` do.
    sandbox.ok("run one/e.toml --out shared --shard 0/2");
    sandbox.ok("run shared/experiment.toml --out shared --shard 1/2");
    sandbox.ok("merge shared");
    sandbox.assert_same_tables("one/out", "shared");
}

#[test]
fn reading_a_search_does_not_retrace_it() {
    let search = "sweep.train.learning_rate = { log = [1e-3, 1] }\nsearch = { method = 'tpe', trials = 30 }";
    let sandbox = Sandbox::with(&format!("{MOONS}{search}"));
    sandbox.ok("run e.toml --out out");
    // Without results TPE could propose nothing beyond its first 12 trials.
    std::fs::remove_dir_all(sandbox.path("out/journal")).unwrap();
    sandbox.ok("show out").says("30 runs of 30 configurations: 30 not finished");
}

#[test]
fn a_killed_search_shows_the_trials_that_it_had_reached() {
    let search = "sweep.train.learning_rate = { log = [1e-3, 1] }\nsearch = { method = 'tpe', trials = 2000 }";
    let sandbox = Sandbox::with(&format!("{MOONS}{search}"));
    let running = Background::start(&sandbox, "run e.toml --out out");
    wait_until(|| finished_runs(&sandbox, "out") > 20);
    assert!(running.kill());
    assert!(finished_runs(&sandbox, "out") > 20);
    sandbox.ok("show out").says("the search has not ended");
    sandbox.gradsweep("merge out").exits(3).says("of 2000");
}

#[test]
fn reading_needs_no_memory_for_training() {
    let sandbox = Sandbox::with(MOONS);
    sandbox.ok("run e.toml --out out");
    let runs = sandbox.read("out/runs.csv");
    // As if a far larger machine had trained it.
    let plan = sandbox.read("out/plan.json").replace("[2,4,1]", "[2,1000000000,1]").replace("[4]", "[1000000000]");
    sandbox.write("out/plan.json", plan);
    sandbox.ok("show out best").says("hidden = [1000000000]");
    sandbox.ok("merge out");
    assert_eq!(sandbox.read("out/runs.csv"), runs);
}

#[test]
fn a_sweep_that_shrinks_to_the_size_for_curves_trains_nothing() {
    let large = "data.generator = 'parity'\ntrain = { epochs = 1, seeds = 101 }\noutput.report = false\n\
                 sweep.train.learning_rate = { log = [1e-3, 1], count = 100 }";
    let sandbox = Sandbox::with(large);
    sandbox.ok("run e.toml --out out").says("Trained 10100 runs");
    sandbox.ok("plan e.toml --out out --set train.seeds=99").says("To train: 0.");
    for seeds in [99, 98] {
        sandbox.ok(&format!("run e.toml --out out --set train.seeds={seeds}")).says("Trained 0 runs").says("no curves");
        assert_eq!(sandbox.table("out/runs.csv").len(), 100 * seeds);
    }
    sandbox.ok("run e.toml --out out --set train.seeds=2 --set output.curve_points=auto").says("Trained 200 runs");
    sandbox.ok("run e.toml --out fresh --set train.seeds=2");
    sandbox.assert_same_tables("out", "fresh");
}
