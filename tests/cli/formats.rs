//! Results folders of earlier and later versions.

use std::process::Command;

use crate::support::{Sandbox, project};

/// With the committed folder twice, as `old` and `out`.
fn sandbox_with(fixture: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for copy in ["old", "out"] {
        let copied = Command::new("cp").args(["-R", &project(fixture)]).arg(sandbox.path(copy)).status();
        assert!(copied.unwrap().success());
    }
    sandbox
}

#[test]
fn a_folder_of_format_1_opens_and_resumes_without_training() {
    let sandbox = sandbox_with("tests/fixtures/format-1");
    sandbox.ok("show out").says("8 runs of 4 configurations");
    sandbox.ok("show out best").says("best_epoch");
    sandbox.ok("run old/experiment.toml --out out").says("Trained 0 runs and reused 8");
    sandbox.assert_same_tables("old", "out");
}

/// If this fails because training gives other bits on purpose, the version of the numerics in the ids must rise.
#[test]
fn states_of_format_1_continue_as_if_this_version_had_made_them() {
    let sandbox = sandbox_with("tests/fixtures/format-1");
    let unhalved = "run old/experiment.toml --set search.halving=none";
    sandbox.ok(&format!("{unhalved} --out out")).says("continuing 2 runs");
    sandbox.ok(&format!("{unhalved} --out new"));
    sandbox.assert_same_tables("new", "out");
}

#[test]
fn a_newer_format_is_refused_and_left_alone() {
    let sandbox = sandbox_with("tests/fixtures/format-1");
    let newer = r#"{ "program": "gradsweep", "format_version": 999, "version": "9.0.0" }"#;
    sandbox.write("out/manifest.json", newer);
    for line in ["run old/experiment.toml --out out", "show out", "merge out", "merge old out", "merge out old"] {
        sandbox.gradsweep(line).exits(2).says("newer format version 999").says("upgrade to gradsweep 9.0.0");
    }
    assert_eq!(sandbox.read("out/manifest.json"), newer);
}
