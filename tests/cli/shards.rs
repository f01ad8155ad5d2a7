//! `--shard` and `merge`.

use crate::background::{Background, finished_runs, wait_until};
use crate::resume::GRID;
use crate::support::{Outcome, Sandbox, project};

fn assert_three_shards_merge(experiment: &str) {
    let sandbox = Sandbox::with(experiment);
    sandbox.ok("run e.toml --out whole");
    std::thread::scope(|scope| {
        for shard in 0..3 {
            let mut command = sandbox.command(&format!("run e.toml --out shared --shard {shard}/3"));
            scope.spawn(move || Outcome::of(&mut command).exits(0));
            sandbox.ok(&format!("run e.toml --out own-{shard} --shard {shard}/3"));
        }
    });
    let parts = ["own-0", "own-1", "own-2"].map(|out| finished_runs(&sandbox, out));
    assert!(!parts.contains(&0), "{parts:?}");
    assert_eq!(parts.iter().sum::<usize>(), sandbox.table("whole/runs.csv").len(), "each run is trained once");
    for (out, others) in [("shared", ""), ("new", "own-0 own-1 own-2"), ("own-1", "own-0 own-1 own-2")] {
        sandbox.ok(&format!("merge {out} {others}"));
        sandbox.assert_same_tables("whole", out);
        sandbox.ok(&format!("run e.toml --out {out}")).says("Trained 0 runs");
    }
}

#[test]
fn three_shards_of_a_grid_merge_into_the_bytes_of_one_run() {
    assert_three_shards_merge(GRID);
}

#[test]
fn random_and_sobol_searches_shard() {
    for method in ["random", "sobol"] {
        assert_three_shards_merge(&format!(
            "{GRID}train.weight_decay = {{ log = [1e-5, 0.1] }}\n[search]\nmethod = '{method}'\ntrials = 15"
        ));
    }
}

#[test]
fn shards_are_even_in_cost_and_not_in_number() {
    let sandbox = Sandbox::with(
        r#"
        data = { generator = "teacher", rows = 64 }
        model.hidden = [4]
        train.seeds = 192
        sweep.train.epochs = [2, 10, 60]
        output.report = false
        "#,
    );
    for shard in 0..3 {
        sandbox.ok(&format!("run e.toml --out {shard} --shard {shard}/3"));
        let sweep = gradsweep::Sweep::open(sandbox.path(shard.to_string())).unwrap();
        let (epochs, even) = (sweep.runs().map(|run| run.epochs()).sum::<u32>(), 192 * (2 + 10 + 60) / 3);
        assert!(epochs.abs_diff(even) < even / 10, "shard {shard} has {epochs} epochs");
    }
}

#[test]
fn a_missing_shard_is_named_and_can_come_later() {
    let sandbox = Sandbox::with(GRID);
    sandbox.ok("run e.toml --out whole");
    sandbox.ok("run e.toml --out out --shard 0/3");
    sandbox.ok("run e.toml --out out --shard 2/3");
    sandbox.gradsweep("merge out").exits(3).says("missing shard 1/3");
    assert_eq!(sandbox.table("out/runs.csv").len(), finished_runs(&sandbox, "out"));
    sandbox.ok("run e.toml --out late --shard 1/3");
    for _ in 0..2 {
        sandbox.ok("merge out late");
        sandbox.assert_same_tables("whole", "out");
        assert_eq!(sandbox.read("out/trace.jsonl").matches("\"run\":").count(), 12);
    }
}

#[test]
fn more_shards_than_runs_leave_some_idle() {
    let sandbox = Sandbox::with(GRID);
    sandbox.ok("run e.toml --out out --shard 99/100").says("Trained 0 runs");
    sandbox.gradsweep("run e.toml --out out --shard 3/3").exits(2).says("from 0 to N - 1");
}

#[test]
fn the_same_shard_cannot_run_twice_at_once() {
    let sandbox = Sandbox::with(GRID);
    let _first = Background::start(&sandbox, "run e.toml --out out -j 1 --shard 0/2 --set train.epochs=1_000_000_000");
    wait_until(|| sandbox.path("out/manifest.json").exists());
    sandbox.gradsweep("run e.toml --out out --shard 0/2").exits(3).says("another gradsweep process");
}

#[test]
fn shards_of_another_experiment_are_refused() {
    let sandbox = Sandbox::with(GRID);
    sandbox.ok("run e.toml --out ours --shard 0/2");
    for change in ["train.epochs=13", "train.seeds=3", "data.seed=1"] {
        sandbox.ok(&format!("run e.toml --out theirs --shard 1/2 --set {change}"));
        for line in ["merge ours theirs", "merge new ours theirs"] {
            sandbox.gradsweep(line).exits(2).says("theirs holds another experiment than ours");
        }
    }
    assert!(!sandbox.path("new").exists());
}

#[test]
fn shards_merge_without_their_data_wherever_it_was() {
    let sandbox = Sandbox::new();
    for place in ["a", "b"] {
        sandbox.write(&format!("{place}/iris.csv"), std::fs::read(project("experiments/data/iris.csv")).unwrap());
        sandbox.write(
            &format!("{place}/e.toml"),
            "data = { path = 'iris.csv', target = -1 }\ntrain = { epochs = 3, seeds = 4 }",
        );
    }
    sandbox.ok("run a/e.toml --out whole");
    for (shard, place) in ["a", "b"].into_iter().enumerate() {
        sandbox.ok(&format!("run {place}/e.toml --out shard-{shard} --shard {shard}/2"));
        std::fs::remove_dir_all(sandbox.path(place)).unwrap();
    }
    sandbox.ok("merge out shard-0 shard-1");
    sandbox.assert_same_tables("whole", "out");
}

#[test]
fn searches_in_rounds_refuse_to_shard() {
    for search in ["method = 'tpe'\ntrials = 5", "halving = 2\nmin_epochs = 3"] {
        let sandbox = Sandbox::with(&format!("{GRID}[search]\n{search}"));
        for line in ["run e.toml --out out --shard 0/2", "submit e.toml --out out --shards 2"] {
            sandbox.gradsweep(line).exits(2).says("cannot be sharded");
        }
        assert!(!sandbox.path("out").exists());
    }
}

#[test]
fn the_order_of_folders_does_not_matter() {
    let sandbox = Sandbox::with(GRID);
    sandbox.ok("run e.toml --out whole --set output.curve_points=0");
    sandbox.ok("run e.toml --out bare --shard 0/2 --set output.curve_points=0");
    sandbox.ok("run e.toml --out curved --shard 1/2");
    sandbox.gradsweep("merge bare").exits(3);
    for (out, others) in [("one", "bare curved"), ("other", "curved bare"), ("bare", "curved"), ("curved", "bare")] {
        sandbox.ok(&format!("merge {out} {others}")).says("the tables follow bare");
        sandbox.assert_same_tables("whole", out);
    }
}

#[test]
fn runs_keep_their_shard_as_the_sweep_grows() {
    let rates = |count: u32| format!("--set 'sweep.train.learning_rate={{log=[1e-3,1],count={count}}}'");
    let grid = [
        (format!("--set train.seeds=10 {}", rates(4)), 2 * 4 * 10),
        (format!("--set train.seeds=11 {}", rates(4)), 2 * 4),
        (format!("--set train.seeds=11 {}", rates(7)), 2 * 3 * 11),
        (format!("--set train.seeds=11 {} --set 'sweep.model.hidden.0=[2, 4, 8]'", rates(7)), 7 * 11),
    ];
    let seeds = |seeds: &str| format!("--set train.seeds={seeds}");
    let sobol = |trials: u32| format!("{} --set search.method=sobol --set search.trials={trials}", rates(50));
    for stages in [&grid[..], &[(sobol(9), 9), (sobol(14), 5)], &[(seeds("[1,2,3]"), 6), (seeds("[0,1,2,3]"), 2)]] {
        let sandbox = Sandbox::with("data.generator = 'moons'\ntrain.epochs = 2\nsweep.model.hidden.0 = [4, 8]");
        for (settings, new_runs) in stages {
            let trained = |shard| {
                let printed = sandbox.ok(&format!("run e.toml --out {shard} --shard {shard}/4 {settings}")).stdout;
                printed.split_once("Trained ").unwrap().1.split(' ').next().unwrap().parse::<u32>().unwrap()
            };
            assert_eq!((0..4).map(trained).sum::<u32>(), *new_runs, "{settings}");
            sandbox.ok("merge merged 0 1 2 3");
            sandbox.ok(&format!("run e.toml --out whole {settings}"));
            sandbox.assert_same_tables("whole", "merged");
        }
    }
}

#[test]
fn tables_with_runs_that_the_shards_lack_are_not_merged_over() {
    let sandbox = Sandbox::with(GRID);
    sandbox.ok("run e.toml --out shard --shard 0/1");
    for change in ["train.epochs=13", "train.seeds=3"] {
        sandbox.ok(&format!("run e.toml --out other --set {change}"));
        let runs = sandbox.read("other/runs.csv");
        sandbox.gradsweep("merge other shard").exits(2).says("shard holds another experiment than other");
        assert_eq!(sandbox.read("other/runs.csv"), runs);
    }
}
