//! Signals, links, limits and network file systems, the last by way of `system.c`.
#![cfg(target_os = "linux")]

use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::process::Command;

use crate::background::{journal_files, kill_when, say_skipped};
use crate::resume::GRID;
use crate::support::{Outcome, Sandbox, TABLES, project};

const GATE: &str = "data.generator = 'linear'\ntrain.epochs = 1\ncheck = [{ metric = 'train_loss', max = -1 }]";
const ENDLESS: &str = "data.generator = 'moons'\nmodel.hidden = [16]\ntrain.epochs = 1e9\noutput.report = false";
/// Its weights and Adam's moments alone are 36 million x 3 x 8 bytes.
const WIDE: &str = "data = { generator = 'moons', rows = 20 }\nmodel.hidden = [6000, 6000]\ntrain.epochs = 1";

/// In `script`, `$0` is gradsweep.
fn shell(sandbox: &Sandbox, script: &str) -> Outcome {
    let mut command = Command::new("sh");
    Outcome::of(command.args(["-c", script, env!("CARGO_BIN_EXE_gradsweep")]).current_dir(sandbox.path("")))
}

/// A sandbox that holds the built `system.c`.
fn with_faults(experiment: &str) -> Option<Sandbox> {
    let sandbox = Sandbox::with(experiment);
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", &project("tests/cli/system.c"), "-ldl", "-o"]).arg(sandbox.path("faults.so"));
    let Ok(status) = cc.status() else {
        say_skipped("a test of a faulty system, because there is no `cc`");
        return None;
    };
    assert!(status.success());
    Some(sandbox)
}

fn under(sandbox: &Sandbox, [fault, on]: [&str; 2], line: &str) -> Outcome {
    let mut command = sandbox.command(line);
    command.env("LD_PRELOAD", sandbox.path("faults.so")).env("FAULT", fault).env("FAULT_ON", on);
    Outcome::of(command.env("GRADSWEEP_CHECKPOINT_SECONDS", "0"))
}

#[test]
fn an_ignored_signal_stays_ignored() {
    // What goes on working is then killed, which the shell reports as 137.
    let go_on = "sleep 1; kill -KILL $!;";
    let cases = [("nohup", "HUP", go_on, 137), ("", "INT", go_on, 137), ("env --default-signal=HUP", "HUP", "", 130)];
    for (start, signal, then, code) in cases {
        let script = format!(
            "{start} \"$0\" run e.toml --out out &
             while [ ! -e out/manifest.json ] && kill -0 $!; do sleep 0.01; done; kill -{signal} $!; {then} wait $!"
        );
        shell(&Sandbox::with(ENDLESS), &script).exits(code);
    }
}

#[test]
fn an_error_at_close_leaves_the_old_tables_and_description() {
    let Some(sandbox) = with_faults(GRID) else { return };
    sandbox.ok("run e.toml --out out");
    let files = || [&TABLES[..], &["plan.json", "experiment.toml", "manifest.json"]].concat().into_iter();
    let contents = || files().map(|name| sandbox.read(&format!("out/{name}"))).collect::<Vec<_>>();
    let before = contents();
    for fault in [
        ["close", "run,config,"],
        ["close", "rank,"],
        ["close", ",epoch,"],
        ["close", "\"simd\": "],
        ["sync", "epochs = 5"],
    ] {
        under(&sandbox, fault, "run e.toml --out out --set train.epochs=5").exits(3).says("uota exceeded");
        assert!(contents() == before, "{fault:?}");
    }
    under(&sandbox, ["close", "\"simd\": "], "run e.toml --out out --set train.epochs=5 --shard 0/2").exits(3);
    assert!(contents() == before);
    sandbox.ok("run e.toml --out out --set train.epochs=5").says("Trained 0 runs");
}

#[test]
fn a_model_a_baseline_a_checkpoint_and_a_copied_journal_must_reach_the_disk() {
    let Some(sandbox) = with_faults(&format!("baseline.path = 'b.csv'\n{GRID}")) else { return };
    sandbox.write("long.toml", ENDLESS);
    sandbox.ok("run e.toml --out out");
    sandbox.ok("check e.toml --update");
    sandbox.write("m.safetensors", "old");
    let baseline = sandbox.read("b.csv");
    for fault in ["sync", "close"] {
        under(&sandbox, [fault, "__metadata__"], "export out --to m.safetensors").exits(3);
        assert_eq!(sandbox.read("m.safetensors"), "old");
        under(&sandbox, [fault, "_mean"], "check e.toml --update --set train.epochs=5").exits(3);
        assert_eq!(sandbox.read("b.csv"), baseline);
        under(&sandbox, [fault, "GS\x1e"], "merge merged out").exits(3);
        assert!(journal_files(&sandbox, "merged", "records").is_empty());
        under(&sandbox, [fault, "GS\x1e"], "run long.toml --out long").exits(3).says(".state");
        assert!(journal_files(&sandbox, "long", "state").is_empty());
    }
}

#[test]
fn a_file_behind_links_is_replaced_at_its_target() {
    let sandbox = Sandbox::with(GATE);
    sandbox.ok("run e.toml --out out");
    for (line, name, start) in [
        ("check e.toml --junit", "j.xml", &b"<?xml"[..]),
        ("check e.toml --markdown", "m.md", b"## gradsweep"),
        ("export out --to", "m.onnx", b"\x08"),
    ] {
        let (link, target) = (sandbox.path(name), sandbox.path(format!("far/{name}")));
        sandbox.write(&format!("far/{name}"), "old");
        symlink(name, sandbox.path(format!("far/to-{name}"))).unwrap();
        symlink(format!("far/to-{name}"), &link).unwrap();
        std::fs::hard_link(&target, sandbox.path(format!("old-{name}"))).unwrap();
        // The second time, the links lead to no file.
        for _ in 0..2 {
            sandbox.gradsweep(&format!("{line} {name}"));
            assert!(link.is_symlink() && std::fs::read(&target).unwrap().starts_with(start), "{name}");
            std::fs::remove_file(&target).unwrap();
        }
        assert_eq!(sandbox.read(&format!("old-{name}")), "old");
    }
    symlink("circle", sandbox.path("circle")).unwrap();
    sandbox.gradsweep("check e.toml --junit circle").exits(3).says("circle");
}

#[test]
fn pipes_and_descriptors_are_written_through() {
    let sandbox = Sandbox::with(GATE);
    symlink("/dev/fd/7", sandbox.path("seven")).unwrap();
    shell(&sandbox, r#"exec 7>log; echo before >&7; "$0" check e.toml --junit seven; echo after >&7"#);
    let log = sandbox.read("log");
    assert!(log.starts_with("before\n<?xml") && log.ends_with("</testsuites>\nafter\n"), "{log}");

    let script = r#"mkfifo fifo; cat fifo >read & "$0" check e.toml --markdown fifo; wait; test -p fifo"#;
    shell(&sandbox, script).exits(0);
    assert!(sandbox.read("read").starts_with("## gradsweep: 0 passed, 1 failed"));
    // With its reader gone, the exit code still tells of the failure.
    shell(&sandbox, r#"exec 6<>fifo 7>fifo 6<&-; "$0" check e.toml --junit seven"#).exits(1);
}

#[test]
fn the_job_summary_is_appended_to() {
    let sandbox = Sandbox::with(GATE);
    for name in ["summary", "other"] {
        sandbox.write(name, "earlier\n");
        let mut command = sandbox.command(&format!("check e.toml --markdown {name}"));
        Outcome::of(command.env("GITHUB_STEP_SUMMARY", sandbox.path("summary"))).exits(1);
    }
    assert!(sandbox.read("summary").starts_with("earlier\n\n## gradsweep"));
    assert!(sandbox.read("other").starts_with("## gradsweep"));
}

#[test]
fn the_budget_keeps_within_ulimit() {
    let sandbox = Sandbox::with(WIDE);
    for limit in ["-v", "-d"] {
        let run = |rest: &str| shell(&sandbox, &format!("ulimit {limit} 800000; \"$0\" run e.toml --out out {rest}"));
        run("--jobs 1").exits(2).says("of memory");
        // The stacks and arenas of so many threads would leave no room.
        run("--jobs 500 --set 'model.hidden=[700, 700]' --set train.seeds=8 --set output.report=false").exits(0);
    }
}

#[test]
fn the_budget_keeps_within_the_cgroup_and_those_above_it() {
    const GIB: u64 = 1 << 30;
    let versions = [
        ("0::/job/step", "cgroup2 cgroup2 rw", ["memory.max", "memory.current"], "max"),
        (
            "4:memory:/job/step",
            "cgroup cgroup rw,memory",
            ["memory.limit_in_bytes", "memory.usage_in_bytes"],
            "9223372036854771712",
        ),
    ];
    for (membership, mount, [limit, usage], unlimited) in versions {
        for limited in ["job", "job/step"] {
            let Some(sandbox) = with_faults(WIDE) else { return };
            sandbox.write("cgroup", format!("{membership}\n"));
            sandbox.write("mountinfo", format!("30 20 0:30 / {} rw - {mount}\n", sandbox.path("groups").display()));
            for group in [".", "job", "job/step"] {
                let bytes = if group == limited { (GIB / 2).to_string() } else { unlimited.into() };
                sandbox.write(&format!("groups/{group}/{limit}"), bytes);
                sandbox.write(&format!("groups/{group}/{usage}"), "0");
                sandbox.write(&format!("groups/{group}/memory.stat"), "anon 0\ntotal_rss 0\n");
            }
            if limit == "memory.max" {
                // As in the real root of version 2.
                std::fs::remove_file(sandbox.path("groups/memory.max")).unwrap();
                sandbox.write("groups/cgroup.controllers", "memory");
            }
            // 80% of 512 MiB.
            under(&sandbox, ["cgroup", ""], "plan e.toml").exits(2).says("can spare 409.60 MiB");
        }
    }
}

#[test]
fn a_file_system_needs_no_locks() {
    let Some(sandbox) = with_faults(GRID) else { return };
    // ENOLCK, ENOSYS and the kernel's own ENOTSUPP.
    for errno in ["37", "38", "524"] {
        under(&sandbox, ["lock", errno], &format!("run e.toml --out {errno} --shard 0/1")).exits(0);
        under(&sandbox, ["lock", errno], &format!("merge {errno}")).exits(0).says("12 done");
    }
}

#[test]
fn shards_with_other_threads_leave_the_description_alone() {
    let sandbox = Sandbox::with(GRID);
    let shard = |index: u32| format!("\"$0\" run e.toml --out out --shard {index}/6 --jobs {}", index + 1);
    let at_once: String = (0..5).map(|index| format!("{} & pids=\"$pids $!\"; ", shard(index))).collect();
    shell(&sandbox, &format!("{at_once} for pid in $pids; do wait $pid || exit; done")).exits(0);
    let inodes = || {
        let inode = |name| sandbox.path("out").join(name).metadata().unwrap().ino();
        ["manifest.json", "plan.json", "experiment.toml"].map(inode)
    };
    let before = inodes();
    shell(&sandbox, &shard(5)).exits(0);
    assert_eq!(inodes(), before);
    sandbox.ok("merge out").says("12 done");
}

#[test]
fn a_file_that_another_machine_replaces_stops_no_shard() {
    let Some(sandbox) = with_faults(ENDLESS) else { return };
    kill_when(&sandbox, || !journal_files(&sandbox, "cut", "state").is_empty());
    for file in [".state", "manifest.json", "plan.json", "cut/experiment.toml"] {
        let line = "run e.toml --out cut --shard 0/2 --set train.epochs=1 --set train.seeds=2";
        under(&sandbox, ["stale", file], line).exits(0);
        // A shard that took the folder for another experiment's would have removed this.
        assert!(file == ".state" || sandbox.path("cut/shards/assignment.json").exists(), "{file}");
        sandbox.write("cut/shards/assignment.json", r#"{ "shards": 2, "shard_of_run": [0, 1] }"#);
    }
}

#[test]
fn a_torn_trace_is_mended_where_an_appending_handle_cannot_shorten() {
    let Some(sandbox) = with_faults(GRID) else { return };
    sandbox.ok("run e.toml --out out");
    let whole = sandbox.read("out/trace.jsonl");
    sandbox.write("out/trace.jsonl", format!("{whole}{{\"torn"));
    under(&sandbox, ["append", ""], "run e.toml --out out").exits(0);
    assert!(sandbox.read("out/trace.jsonl").starts_with(&format!("{whole}{{\"timestamp\"")));
}

#[test]
fn merging_a_shard_that_has_trained_more_repeats_no_trace_line() {
    let sandbox = Sandbox::with(GRID);
    for seeds in 1..=3 {
        sandbox.ok(&format!("run e.toml --out part --shard 0/1 --set train.seeds={seeds}"));
        if seeds == 3 {
            sandbox.ok("merge part");
        }
        sandbox.ok("merge all part");
        assert_eq!(sandbox.read("all/trace.jsonl").matches("\"run\":").count(), 6 * seeds);
    }
}

/// The options of both calls of a stand-in for `sbatch`, which answers `job`. Those that gradsweep always gives are left out.
fn submitted(job: &str, environment: &str, options: &str) -> Vec<String> {
    let sandbox = Sandbox::with(GRID);
    sandbox.write("bin/sbatch", format!("#!/bin/sh\necho \"$*\" $SBATCH_ARRAY_INX >>calls\necho '{job}'\n"));
    std::fs::set_permissions(sandbox.path("bin/sbatch"), PermissionsExt::from_mode(0o755)).unwrap();
    let script = format!("PATH=$PWD/bin {environment} \"$0\" submit e.toml --shards 4 -- {options}");
    shell(&sandbox, &script).exits(0);
    let own = |call: &str| {
        assert!(call.ends_with(" 4"), "{call}");
        call.split_once("append ").unwrap().1.split_once(" --parsable").unwrap().0.to_string()
    };
    sandbox.read("calls").lines().map(own).collect()
}

#[test]
fn the_array_keeps_its_throttle_and_the_merge_is_one_job() {
    for options in ["--array=0-3%2", "--array 0-99%2", "--arr=%2", "-a 0-3%2", "-a0,1%2", "-a 0%9 -a 0%2"] {
        assert_eq!(submitted("7", "", options), ["--array=0-3%2", "--dependency=afterany:7"], "{options}");
    }
    assert_eq!(submitted("7", "SBATCH_ARRAY_INX=0-3%2", ""), ["--array=0-3%2", "--dependency=afterany:7"]);
    // Under `--quiet`, sbatch queues the job and prints no id.
    assert_eq!(submitted("7", "", "-Q --quiet -HQ"), ["-H --array=0-3", "-H --dependency=afterany:7"]);
    assert_eq!(submitted("7", "", "-Ha0-3 -Jab"), ["-H -Jab --array=0-3", "-H -Jab --dependency=afterany:7"]);
}

#[test]
fn the_merge_goes_to_the_cluster_of_the_array() {
    for options in ["-M a,b", "-Ma,b", "--clusters=all", "--clusters a,b"] {
        assert_eq!(submitted("7;b", "", options)[1], format!("{options} --dependency=afterany:7 --clusters=b"));
    }
}

#[test]
fn reports_of_many_failures_stay_small() {
    let check = "[[check]]\nmetric = 'train_loss'\nmax = -1\n";
    let many_runs = format!("data = {{ x = [[1]], y = [1] }}\ntrain = {{ epochs = 0, seeds = 300_000 }}\n{check}");
    // Each failure names 4,000 weights.
    let long_lines = "data.generator = 'moons'\nmodel.hidden = [1000]\ntrain = { epochs = 0, seeds = 50 }\n\
                      check = [{ metric = 'weights', min = 9 }]";
    for experiment in [&many_runs, long_lines] {
        let sandbox = Sandbox::with(experiment);
        sandbox.gradsweep("check e.toml --junit j.xml --markdown m.md").exits(1);
        let (junit, markdown) = (sandbox.read("j.xml"), sandbox.read("m.md"));
        assert!(junit.len() < 3_000_000 && markdown.len() < 1 << 20, "{} and {}", junit.len(), markdown.len());
        assert!(experiment == long_lines || junit.contains("and 299000 more") && markdown.contains("and 299950 more"));
    }
}

#[test]
fn junit_names_are_distinct() {
    let checks = [
        "equals = 1, tolerance = 1",
        "equals = 1, tolerance = 2",
        "max = 1, share = 0.5",
        "max = 1",
        "max = 1, name = 'a'",
        "max = 2, name = 'a (2)'",
        "max = 3, name = 'a'",
    ];
    let checks = checks.map(|check| format!("{{ metric = 'train_loss', {check} }}")).join(", ");
    let sandbox = Sandbox::with(&format!("data.generator = 'linear'\ncheck = [{checks}]"));
    sandbox.gradsweep("check e.toml --junit j.xml");
    let junit = sandbox.read("j.xml");
    let document = roxmltree::Document::parse(&junit).unwrap();
    let cases = document.descendants().filter(|node| node.has_tag_name("testcase"));
    let names: std::collections::HashSet<_> = cases.map(|case| case.attribute("name").unwrap()).collect();
    assert_eq!(names.len(), 7, "{names:?}");
}
