//! An embedder's `tracing` subscriber hears a sweep.
//!
//! This test has a process to itself: `tracing` remembers for all threads whether anyone listens to an event.

use std::sync::{Arc, Mutex};

use gradsweep::{Experiment, Options, Plan, Sweep};
use serde_json::Value;

/// Halving trains 4 runs to epoch 1, then 2 to epoch 2, then 1 to its end.
const HALVING: &str = r#"
data = { generator = "moons", rows = 20 }
train.epochs = 4
sweep.model.hidden = [[1], [2], [3], [4]]
search = { halving = 2, min_epochs = 1 }
output.report = false
"#;

struct Buffer(Arc<Mutex<Vec<u8>>>);

impl std::io::Write for Buffer {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

fn parse(lines: &[u8]) -> Vec<Value> {
    serde_json::Deserializer::from_slice(lines).into_iter().map(Result::unwrap).collect()
}

/// What a subscriber of the calling thread alone hears.
fn heard(options: &Options) -> Vec<Value> {
    let bytes = Arc::new(Mutex::new(Vec::new()));
    let shared = bytes.clone();
    let subscriber =
        tracing_subscriber::fmt().json().flatten_event(true).with_writer(move || Buffer(shared.clone())).finish();
    tracing::subscriber::with_default(subscriber, || {
        let _span = tracing::info_span!("embedder").entered();
        let plan = Plan::new(Experiment::from_toml(HALVING, &[]).unwrap()).unwrap();
        let on_event = |_: gradsweep::Event| tracing::info!("the embedder's own");
        Sweep::run(plan, options, on_event).unwrap();
    });
    parse(&bytes.lock().unwrap())
}

fn with_message<'a>(events: &'a [Value], message: &'a str) -> impl Iterator<Item = &'a Value> {
    events.iter().filter(move |event| event["message"] == message)
}

fn span_names(event: &Value) -> Vec<&str> {
    event["spans"].as_array().unwrap().iter().map(|span| span["name"].as_str().unwrap()).collect()
}

#[test]
fn events_arrive_from_all_threads_in_their_spans() {
    let folder = tempfile::tempdir().unwrap();
    let own_pool = Options { jobs: Some(rayon::current_num_threads() + 1), ..Options::default() };
    for options in [own_pool, Options { out: Some(folder.path().into()), ..Options::default() }] {
        let events = heard(&options);
        assert_eq!(span_names(with_message(&events, "planned").next().unwrap()), ["embedder", "sweep"]);
        let mut rounds = Vec::new();
        for event in with_message(&events, "run") {
            assert_eq!(span_names(event), ["embedder", "sweep", "round", "pack"]);
            rounds.push(event["spans"][2]["until"].as_u64().unwrap());
        }
        assert_eq!(rounds, [1, 1, 1, 1, 2, 2, 4]);
        assert!(with_message(&events, "the embedder's own").count() >= 7);
    }

    let in_file = parse(&std::fs::read(folder.path().join("trace.jsonl")).unwrap());
    let messages: Vec<_> = in_file.iter().map(|event| event["message"].as_str().unwrap()).collect();
    assert_eq!(messages.join(" "), "planned training run run run run training run run training run trained written");
    let keys: Vec<_> = in_file[2].as_object().unwrap().keys().map(String::as_str).collect();
    assert_eq!(keys.join(" "), "timestamp level message run status epochs new_steps train_loss seconds pack_runs");
}
