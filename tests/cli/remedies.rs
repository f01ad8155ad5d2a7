//! What an error advises is accepted, and is not far-fetched.

use gradsweep::{Error, Experiment};

use crate::support::Sandbox;

/// `None` if the override is accepted.
fn help(setting: &str) -> Option<String> {
    match Experiment::from_toml("data.generator = 'moons'\nsearch = { trials = 1, min_epochs = 1 }", &[setting]) {
        Ok(_) => None,
        Err(Error::Invalid(fault)) => Some(fault.help().into()),
        Err(error) => panic!("{error}"),
    }
}

/// The overrides that `help` spells out, for a fault in `key`.
fn remedies(key: &str, help: &str) -> Vec<String> {
    let prefix = if help.contains("[sweep]") || key.starts_with("sweep.") { "sweep." } else { "" };
    let quoted = help.split('`').skip(1).step_by(2).filter(|code| code.contains(" = "));
    let mut remedies: Vec<_> = quoted.map(|code| format!("{prefix}{code}")).collect();
    if let Some((value, _)) = help.split_once("write ").and_then(|(_, rest)| rest.split_once(". It takes")) {
        remedies.push(format!("{key}={value}"));
    }
    remedies.retain(|remedy| !remedy.contains("..."));
    remedies
}

#[test]
fn every_remedy_that_is_spelt_out_is_accepted() {
    let schema: serde_json::Value = serde_json::from_str(&Sandbox::new().ok("schema").stdout).unwrap();
    let settings = schema["properties"].as_object().unwrap().keys().filter(|key| key.contains('.'));
    let values =
        ["2", "'2'", "'.5'", "true", "a", "[]", "[2, 3]", "[[2], [3]]", "[true]", "{ log = [1, 4], count = 3 }"];
    let mut followed = 0;
    for key in settings.flat_map(|key| [key.clone(), format!("{key}.1"), format!("{key}.x"), format!("sweep.{key}")]) {
        for value in values {
            for remedy in remedies(&key, &help(&format!("{key}={value}")).unwrap_or_default()) {
                assert_eq!(help(&remedy), None, "{key}={value} advises {remedy}");
                followed += 1;
            }
        }
    }
    assert!(followed > 50, "{followed}");
}

#[test]
fn advice_fits_the_setting() {
    for (setting, said, unsaid) in [
        ("model.weights.1=[[1]]", "set as a whole", "range"),
        ("model.weights.0.1=[1]", "set as a whole", "range"),
        ("output.record.0=weights", "set as a whole", "[sweep]"),
        ("model.hidden.first=8", "`model.hidden.0`", "range"),
        ("sweep.model.hidden=[8, 16]", "list of lists", "write [8]"),
        ("output.figures=false", "this section has: curve_points", "did you mean"),
        ("figures=false", "the sections are", "did you mean"),
        ("model.epoch=3", "did you mean `train.epochs`", "section"),
        ("train.sead=3", "did you mean `train.seed`", "section"),
    ] {
        let help = help(setting).unwrap();
        assert!(help.contains(said) && !help.contains(unsaid), "{setting}: {help}");
    }
}
