//! `submit`, on the cluster that `.ci/slurm start DIR` brings up.

use std::process::Command;

use crate::background::{say_skipped, wait_until};
use crate::resume::GRID;
use crate::support::{Outcome, Sandbox};

/// Names the test cluster's `slurm.conf`. `SLURM_CONF` alone will not do, or a login node would run this test.
const CLUSTER: &str = "GRADSWEEP_TEST_SLURM_CONF";
const OUT: &str = r#"it's 100%a "done", %j $HOME"#;

#[test]
fn a_cancelled_task_is_named_and_submitting_again_completes_the_sweep() {
    let Some(configuration) = std::env::var_os(CLUSTER) else {
        return say_skipped(&format!("the test on Slurm, because {CLUSTER} is not set; `.ci/run` starts a cluster"));
    };
    let on_cluster = |command: &mut Command| Outcome::of(command.env("SLURM_CONF", &configuration));
    let slurm = |line: &str| on_cluster(Command::new("sh").args(["-c", line])).exits(0).stdout;
    let sandbox = Sandbox::with(GRID);
    let out = shlex::try_quote(OUT).unwrap();
    let submit = |rest: &str| on_cluster(&mut sandbox.command(&format!("submit e.toml --shards 3 --out {out} {rest}")));
    sandbox.ok("run e.toml --out local");

    // The jobs are held, so that one task can be cancelled before it starts.
    let submitted =
        submit("-- --hold -a 0-2%1 --comment='the user, twice'").exits(0).says("3 of 3 shards, to train 12 runs");
    let jobs: Vec<_> = submitted.stdout.lines().map(|line| line.split([' ', ':', ',']).nth(2).unwrap()).collect();
    let (array, merge) = (jobs[0], jobs[1]);
    assert_eq!(slurm(&format!("squeue -h -j {array},{merge} -o %k")), "the user, twice\n".repeat(2));
    assert!(slurm(&format!("scontrol show job {array}")).contains("ArrayTaskThrottle=1"));
    assert!(!slurm(&format!("scontrol show job {merge}")).contains("ArrayTaskId"));
    slurm(&format!("scancel {array}_1 && scontrol release {array}_0,{array}_2,{merge}"));
    wait_until(|| slurm(&format!("sleep 0.2; squeue -h -j {array},{merge}")).is_empty());
    assert!(sandbox.read(&format!("{OUT}/shards/merge.log")).contains("missing shard 1/3"));

    submit("--wait --jobs 3").exits(0).says("1 of 3 shards, to train 4 runs and reuse 8").says("12 done");
    sandbox.assert_same_tables("local", OUT);
    assert!(sandbox.read(&format!("{OUT}/trace.jsonl")).contains(r#""threads":3"#));
    for shard in 0..3 {
        assert_eq!(sandbox.read(&format!("{OUT}/shards/shard-{shard}.log")).matches("Trained 4 runs").count(), 1);
    }
    submit("").exits(0).says("nothing to submit");
    submit("--set train.seeds=3 -- --partition=absent").exits(3).says("invalid partition");
}

#[test]
fn a_dry_run_lists_only_the_missing_shards_and_writes_nothing() {
    let sandbox = Sandbox::with(GRID);
    sandbox.ok("submit e.toml --shards 4 --out out --dry-run -- --time=5").says("--array=0-3").says("--time=5");
    assert!(!sandbox.path("out").exists());
    sandbox.ok("run e.toml --out out --shard 1/4");
    sandbox.ok("submit e.toml --shards 4 --out out --dry-run").says("--array=0,2-3").says("--dependency=afterany:");
}

#[test]
fn without_sbatch_the_cause_is_named() {
    let sandbox = Sandbox::with(GRID);
    Outcome::of(sandbox.command("submit e.toml --shards 2").env("PATH", "")).exits(3).says("cannot run sbatch");
}
