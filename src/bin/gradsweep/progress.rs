//! Shows events on stderr: as bars on a terminal, and as a plain line now and then elsewhere.

use std::collections::HashMap;
use std::io::IsTerminal;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use gradsweep::Event;
use gradsweep::text::{printable, rounded};
use indicatif::{HumanCount, HumanDuration, MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::output::tell;

const LINE_INTERVAL: Duration = Duration::from_secs(10);
/// Shorter sweeps and packs show no bar.
const BAR_DELAY: Duration = Duration::from_millis(200);
const BAR_STEPS: u64 = 1000;
const MOST_PACK_BARS: usize = 8;

pub struct Progress {
    is_quiet: bool,
    is_verbose: bool,
    /// Only on a terminal.
    bars: Option<MultiProgress>,
    state: Mutex<State>,
}

struct State {
    /// Of all rounds so far, and of those before this one.
    runs: usize,
    earlier_runs: usize,
    started: Instant,
    round_started: Instant,
    last_line: Instant,
    overall: Option<ProgressBar>,
    /// By slot, when its pack was first heard of, and its bar.
    packs: HashMap<usize, (Instant, Option<ProgressBar>)>,
}

impl State {
    fn new() -> Self {
        let now = Instant::now();
        Self {
            runs: 0,
            earlier_runs: 0,
            started: now,
            round_started: now,
            last_line: now,
            overall: None,
            packs: HashMap::new(),
        }
    }

    fn status(&self, finished: usize, share: f64) -> String {
        let (finished, elapsed) = (self.earlier_runs + finished, self.round_started.elapsed().as_secs_f64());
        let left = Duration::try_from_secs_f64(elapsed * (1.0 - share) / share)
            .map_or_else(|_| "?".into(), |left| format!("{:#}", HumanDuration(left)));
        let rate = rounded(finished as f64 / self.started.elapsed().as_secs_f64());
        format!(
            "{}/{} runs, {:.0}%, {rate} runs/s, {left} left",
            HumanCount(finished as u64),
            HumanCount(self.runs as u64),
            100.0 * share
        )
    }
}

fn bar(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::with_draw_target(Some(BAR_STEPS), ProgressDrawTarget::hidden()).with_style(style.progress_chars("=> "))
}

impl Progress {
    pub fn new(is_quiet: bool, is_verbose: bool) -> Self {
        let bars = (std::io::stderr().is_terminal()).then(MultiProgress::new).filter(|bars| !bars.is_hidden());
        Self { is_quiet, is_verbose, bars, state: Mutex::new(State::new()) }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn line(&self, text: &str) {
        self.bars.as_ref().map_or_else(|| tell(text), |bars| bars.suspend(|| tell(text)));
    }

    pub fn hear(&self, event: Event) {
        if self.is_quiet {
            return;
        }
        let state = &mut *self.state();
        match (event, &self.bars) {
            (Event::Notice(text), _) => self.line(&format!("notice: {}", printable(text))),
            (Event::Started { runs }, _) => {
                if state.runs == 0 {
                    *state = State::new();
                }
                (state.earlier_runs, state.runs, state.round_started) = (state.runs, state.runs + runs, Instant::now());
            }
            (Event::Progress { finished, share }, Some(bars)) if state.started.elapsed() > BAR_DELAY => {
                let status = state.status(finished, share);
                let overall = state.overall.get_or_insert_with(|| bars.insert(0, bar("[{bar:24.cyan}] {wide_msg}")));
                overall.set_message(status);
                overall.set_position((share * BAR_STEPS as f64) as u64);
            }
            (Event::Progress { finished, share }, None) if state.last_line.elapsed() > LINE_INTERVAL => {
                state.last_line = Instant::now();
                tell(&state.status(finished, share));
            }
            (Event::Training { slot, label, epoch, epochs, loss }, Some(bars)) if slot < MOST_PACK_BARS => {
                let (since, pack) = state.packs.entry(slot).or_insert_with(|| (Instant::now(), None));
                if since.elapsed() > BAR_DELAY {
                    let pack = pack.get_or_insert_with(|| bars.add(bar("  [{bar:10}] {wide_msg}")));
                    pack.set_message(format!("epoch {epoch}/{epochs}, loss {}  {}", rounded(loss), printable(label)));
                    pack.set_position(u64::from(epoch) * BAR_STEPS / u64::from(epochs.max(1)));
                }
            }
            (Event::PackEnded { slot, runs, seconds }, bars) => {
                if let (Some((_, Some(pack))), Some(bars)) = (state.packs.remove(&slot), bars) {
                    pack.finish_and_clear();
                    bars.remove(&pack);
                }
                if self.is_verbose {
                    self.line(&format!("thread {slot}: a pack of {runs} trained for {} s", rounded(seconds)));
                }
            }
            _ => {}
        }
    }

    /// Removes the bars, and starts counting anew.
    pub fn clear(&self) {
        let state = std::mem::replace(&mut *self.state(), State::new());
        let pack_bars = state.packs.into_values().filter_map(|(_, bar)| bar);
        pack_bars.chain(state.overall).for_each(|bar| bar.finish_and_clear());
    }
}
