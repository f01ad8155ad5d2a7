//! A program written against version 0.1.0, which names all that it offered. It must never need an edit.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use gradsweep::{Diagnostic, Error, Event, Experiment, Options, Plan, Result, RunResult, Shard, Sweep, Verdict};

/// Each epoch multiplies the error by 1 - 2 x rate, and the first loss is 4.
const LINE: &str = r#"
data = { x = [[-1], [1]], y = [-2, 2] }
model = { init = 0, bias = false }
train = { optimizer = "sgd", batch_size = "full", epochs = 3 }
sweep.train.learning_rate = [0.125, 0.25]
check = [{ name = "falls", metric = "train_loss", max = 0.1, source = "algebra" }]
"#;

fn plan() -> Result<Plan> {
    Plan::new(Experiment::from_toml(LINE, &[])?)
}

fn describe(run: RunResult<'_>) -> (Option<String>, u64, u32, &'static str, u32, Option<f64>) {
    (run.axis("train.learning_rate"), run.seed(), run.fold(), run.status(), run.epochs(), run.metric("train_loss"))
}

#[test]
fn runs_opens_and_reads() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let (file, out) = (folder.path().join("line.toml"), folder.path().join("out"));
    std::fs::write(&file, LINE).unwrap();
    let experiment: Experiment = Experiment::load(&file, &["train.epochs=2"])?;
    assert!(experiment.has_gate());
    let plan = Plan::new(experiment.clone())?;
    let notices: &[String] = plan.notices();
    assert_eq!((plan.run_count(), plan.config_count(), notices.len()), (2, 2, 0));

    let options = Options {
        out: Some(PathBuf::from(&out)),
        jobs: Some(1),
        fresh: false,
        shard: None::<Shard>,
        interrupt: Arc::new(AtomicBool::new(false)),
    };
    let (started, packed) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let sweep = Sweep::run(plan, &options, |event: Event<'_>| match event {
        Event::Started { runs } => drop(started.fetch_add(runs, Ordering::Relaxed)),
        Event::PackEnded { slot: _, runs, seconds: _ } => drop(packed.fetch_add(runs, Ordering::Relaxed)),
        Event::Progress { finished, share } => assert!(finished <= 2 && share <= 1.0),
        Event::Training { slot: _, label: _, epoch, epochs, loss: _ } => assert!(epoch <= epochs),
        Event::Notice(text) => panic!("{text}"),
        _ => {}
    })?;
    assert_eq!((sweep.trained(), sweep.reused(), started.into_inner(), packed.into_inner()), (2, 0, 2, 2));

    let opened = Sweep::open(&out)?;
    assert_eq!((opened.trained(), opened.reused()), (0, 2));
    let slow = (Some("0.125".into()), 0, 0, "done", 2, Some(4.0 * 0.75f64.powi(4)));
    let fast = (Some("0.25".into()), 0, 0, "done", 2, Some(0.25));
    assert_eq!(opened.runs().map(describe).collect::<Vec<_>>(), [slow, fast.clone()]);
    let winners: Vec<Vec<RunResult>> = opened.winners();
    let best = winners[0][0];
    assert_eq!(describe(best), fast);
    assert_eq!((best.axis("model.hidden"), best.metric("val_loss"), best.metric("nonsense")), (None, None, None));
    let id: String = best.id();
    assert!(std::fs::read_to_string(out.join("runs.csv")).unwrap().lines().nth(2).unwrap().starts_with(&id));
    Ok(())
}

#[test]
fn checks() -> Result<()> {
    let verdicts: Vec<Verdict> = Sweep::check(plan()?, &Options::default(), |_| ())?;
    let Verdict { name, place, source, summary, failures, notices, .. } = verdicts[0].clone();
    assert_eq!((name.as_str(), source.as_deref(), summary.as_str()), ("falls", Some("algebra"), "1 of 2 runs"));
    assert!(place.ends_with(":6") && notices.is_empty());
    assert!(failures[0].starts_with("train.learning_rate=0.125"));
    assert!(!verdicts[0].passed() && Verdict::default().passed());
    Ok(())
}

#[test]
fn fails() -> Result<()> {
    fn kind<T>(result: Result<T>) -> String {
        match result.err().expect("an error") {
            Error::Invalid(diagnostic) => Diagnostic::to_string(&diagnostic),
            Error::Io { action, path: _, source: _ } => action.into(),
            Error::Unfinished(text) => text,
            Error::Interrupted => "interrupted".into(),
            _ => "other".into(),
        }
    }
    assert!(kind(Experiment::from_toml("train.epoch = 1", &[])).contains("train.epochs"));
    let options = Options::default();
    options.clone().interrupt.store(true, Ordering::Relaxed);
    assert_eq!(kind(Sweep::run(plan()?, &options, |_| ())), "interrupted");
    assert_eq!("1/4".parse::<Shard>().map(|shard| shard.to_string()), Ok::<_, String>("1/4".into()));
    Ok(())
}

#[test]
fn types_cross_threads() {
    fn shared<T: Send + Sync>() {}
    shared::<(Experiment, Plan, Sweep, Options, RunResult, Verdict, Shard, Event, Error)>();
}
