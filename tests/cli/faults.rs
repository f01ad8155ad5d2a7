//! Damaged journals, bad disks and folders that belong to someone else.

use std::process::Command;

use crate::background::{Background, finished_runs, journal_files, say_skipped, wait_until};
use crate::resume::GRID;
use crate::support::{Outcome, Sandbox, TABLES};

/// Damages the journal of a finished sweep, whose 12 records are equally long, and runs it again.
fn run_after(damage: impl Fn(&mut Vec<u8>)) -> Outcome {
    let sandbox = Sandbox::with(GRID);
    sandbox.ok("run e.toml --out whole");
    sandbox.ok("run e.toml --out cut");
    let path = &journal_files(&sandbox, "cut", "records")[0];
    let mut bytes = std::fs::read(path).unwrap();
    damage(&mut bytes);
    std::fs::write(path, bytes).unwrap();
    let outcome = sandbox.ok("run e.toml --out cut");
    sandbox.assert_same_tables("whole", "cut");
    assert_eq!(sandbox.ok("run e.toml --out cut").says("Trained 0 runs").stderr, "", "the damage is made good");
    outcome
}

#[test]
fn a_journal_cut_in_mid_record_costs_that_record() {
    run_after(|bytes| bytes.truncate(bytes.len() - 5)).says("is cut short").says("Trained 1 run and reused 11");
}

#[test]
fn an_empty_journal_is_no_error() {
    run_after(Vec::clear).says("Trained 12 runs and reused 0");
}

#[test]
fn a_flipped_bit_anywhere_in_a_record_costs_only_that_record() {
    // In the mark, the length's low and high end, the checksum, the id and the scores.
    for offset in [0, 4, 11, 12, 20, 70] {
        let flip = |bytes: &mut Vec<u8>| {
            let fifth = bytes.len() / 12 * 4;
            bytes[fifth + offset] ^= 1;
        };
        run_after(flip).says("is damaged at byte").says("Trained 1 run and reused 11");
    }
}

#[test]
fn records_after_a_zeroed_stretch_are_kept() {
    let zero = |bytes: &mut Vec<u8>| {
        let record = bytes.len() / 12;
        bytes[record * 7 / 2..record * 11 / 2].fill(0);
    };
    run_after(zero).says("is damaged at byte").says("Trained 3 runs and reused 9");
}

#[test]
fn a_second_process_is_refused_and_a_dead_one_leaves_no_lock() {
    let sandbox = Sandbox::with(GRID);
    let first = Background::start(&sandbox, "run e.toml --out out --jobs 1 --set train.epochs=1_000_000_000");
    wait_until(|| sandbox.path("out/manifest.json").exists());
    let experiment = sandbox.read("out/experiment.toml");
    for line in ["run e.toml --out out", "run e.toml --out out --shard 0/2", "merge out"] {
        sandbox.gradsweep(line).exits(3).says("another gradsweep process");
    }
    assert_eq!(sandbox.read("out/experiment.toml"), experiment);
    assert!(first.kill());
    sandbox.ok("run e.toml --out out");
}

#[test]
fn a_foreign_folder_is_refused_and_left_alone() {
    let sandbox = Sandbox::with(GRID);
    sandbox.ok("run e.toml --out ours");
    sandbox.write("theirs/manifest.json", r#"{ "name": "an app", "format_version": 7 }"#);
    for line in ["run e.toml --out theirs", "run e.toml --out e.toml", "merge theirs ours", "show theirs"] {
        sandbox.gradsweep(line).exits(2).says("not a results folder");
    }
    assert_eq!(sandbox.path("theirs").read_dir().unwrap().count(), 1);
}

/// Runs a shell script with mounts of its own, in which `$0` is gradsweep. `None` where the system forbids that.
fn with_own_mounts(sandbox: &Sandbox, test: &str, script: &str) -> Option<Outcome> {
    let command = |script: &str| {
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-c", script, env!("CARGO_BIN_EXE_gradsweep")]);
        command.current_dir(sandbox.path(""));
        command
    };
    if !command("mount -t tmpfs disk .").output().is_ok_and(|output| output.status.success()) {
        say_skipped(&format!("the test of {test}, because `unshare` cannot mount a file system here"));
        return None;
    }
    Some(Outcome::of(&mut command(script)))
}

#[test]
fn a_full_disk_is_named_and_what_was_whole_is_kept() {
    const GROWN: &str = "run e.toml --set train.seeds=40 --set output.run_folders=false";
    let sandbox = Sandbox::with(GRID);
    sandbox.ok("run e.toml --out before --set output.run_folders=false");
    sandbox.ok(&format!("{GROWN} --out whole"));
    let journal_bytes = journal_files(&sandbox, "whole", "records")[0].metadata().unwrap().len();
    // The disk fills up in the journal, and then in the tables.
    for (room, finished) in [(journal_bytes / 2, 13..240), (journal_bytes * 3 / 2, 240..241)] {
        let script = format!(
            "rm -rf cut && mkdir -p disk && mount -t tmpfs disk disk && cp -r before disk/out &&
             mount -o remount,size=$(($(du -sk disk | cut -f1) * 1024 + {room})) disk &&
             \"$0\" {GROWN} --out disk/out; code=$?; cp -r disk/out cut; exit $code"
        );
        let Some(outcome) = with_own_mounts(&sandbox, "a full disk", &script) else { return };
        outcome.exits(3).says("No space left on device").says("disk/out");
        for table in TABLES {
            let text = |out: &str| sandbox.read(&format!("{out}/{table}"));
            assert!(text("cut") == text("before") || text("cut") == text("whole"), "{table} is torn");
        }
        let kept = finished_runs(&sandbox, "cut");
        assert!(finished.contains(&kept), "{kept} runs are kept");
        sandbox.ok(&format!("{GROWN} --out cut")).says(&format!("and reused {kept} "));
        sandbox.assert_same_tables("whole", "cut");
        for line in sandbox.read("cut/trace.jsonl").lines() {
            serde_json::from_str::<serde_json::Value>(line).unwrap();
        }
    }
}

#[test]
fn a_read_only_folder_is_named_and_can_still_be_shown() {
    let sandbox = Sandbox::with(GRID);
    sandbox.ok("run e.toml --out out");
    let script = r#"mount --bind -o ro out out && "$0" show out && "$0" run e.toml --out out --set train.seeds=3"#;
    if let Some(outcome) = with_own_mounts(&sandbox, "a read-only folder", script) {
        outcome.exits(3).says("12 done").says("cannot write in out: Read-only file system");
    }
}
