//! Commands that are stopped while they work, and what they leave in the journal.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use gradsweep::Sweep;
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use crate::support::Sandbox;

/// Only a hang takes so long.
const PATIENCE: Duration = Duration::from_secs(120);

#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < PATIENCE, "waited in vain");
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Past the test harness, which hides what a passing test prints.
pub fn say_skipped(what: &str) {
    std::io::stderr().write_all(format!("SKIPPED: {what}\n").as_bytes()).unwrap();
}

/// It is killed when dropped, so that a failing test leaves no process behind.
pub struct Background(Child);

impl Background {
    /// With a checkpoint at every chance.
    pub fn start(sandbox: &Sandbox, line: &str) -> Self {
        let mut command = sandbox.command(line);
        command.env("GRADSWEEP_CHECKPOINT_SECONDS", "0").stdout(Stdio::null()).stderr(Stdio::null());
        // Tests that a script starts with `&` have SIGINT ignored, and gradsweep would keep it so.
        #[cfg(unix)]
        // SAFETY: `signal` may be called between `fork` and `exec`.
        unsafe {
            std::os::unix::process::CommandExt::pre_exec(&mut command, || {
                nix::libc::signal(nix::libc::SIGINT, nix::libc::SIG_DFL);
                Ok(())
            });
        }
        Self(command.spawn().unwrap())
    }

    fn has_ended(&mut self) -> bool {
        self.0.try_wait().unwrap().is_some()
    }

    /// Returns whether it was still working. If not, it must have succeeded.
    pub fn kill(mut self) -> bool {
        self.0.kill().unwrap();
        let code = self.0.wait().unwrap().code();
        assert!(matches!(code, None | Some(0)), "it exited with {code:?}");
        code.is_none()
    }

    /// Returns the exit code.
    pub fn signal(mut self, name: &str) -> Option<i32> {
        assert!(Command::new("sh").args(["-c", &format!("kill -{name} {}", self.0.id())]).status().unwrap().success());
        wait_until(|| self.has_ended());
        self.0.wait().unwrap().code()
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub fn journal_files(sandbox: &Sandbox, out: &str, extension: &str) -> Vec<PathBuf> {
    let entries = sandbox.path(out).join("journal").read_dir().into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| path.extension().is_some_and(|own| own == extension)).collect()
}

pub fn finished_runs(sandbox: &Sandbox, out: &str) -> usize {
    Sweep::open(sandbox.path(out)).map_or(0, |sweep| sweep.reused())
}

/// Kills `run e.toml --out cut` on one thread once `is_due`, and starts over if a busy machine missed the moment.
pub fn kill_when(sandbox: &Sandbox, is_due: impl Fn() -> bool) {
    wait_until(|| {
        let _ = std::fs::remove_dir_all(sandbox.path("cut"));
        let mut process = Background::start(sandbox, "run e.toml --out cut --jobs 1");
        wait_until(|| is_due() || process.has_ended());
        process.kill() && is_due()
    });
}

/// Runs `e.toml` into `whole` on one thread, and into `cut` on two with so many kills, and compares the tables.
pub fn assert_survives_kills(sandbox: &Sandbox, mut kills: usize) {
    const LINE: &str = "run e.toml --out cut --jobs 2";
    let started = Instant::now();
    sandbox.ok("run e.toml --out whole --jobs 1");
    let mut longest_life = started.elapsed() / 4;
    let mut random = Xoshiro256PlusPlus::seed_from_u64(6);
    let stored_bytes =
        || -> u64 { journal_files(sandbox, "cut", "records").iter().map(|path| path.metadata().unwrap().len()).sum() };
    // The lives adapt to the machine, and a kill counts only if there was work to lose.
    while kills > 0 {
        let (before, process) = (stored_bytes(), Background::start(sandbox, LINE));
        std::thread::sleep(longest_life.mul_f64(f64::from(random.next_u32()) / f64::from(u32::MAX)));
        if process.kill() {
            kills -= usize::from(stored_bytes() > 0);
            longest_life = longest_life.mul_f64(if stored_bytes() == before { 1.2 } else { 1.0 });
        } else {
            sandbox.assert_same_tables("whole", "cut");
            std::fs::remove_dir_all(sandbox.path("cut")).unwrap();
            longest_life /= 2;
        }
    }
    sandbox.ok(LINE);
    sandbox.assert_same_tables("whole", "cut");
}
