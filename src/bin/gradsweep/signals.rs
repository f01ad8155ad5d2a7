//! Turns the signals that ask a process to end into the library's interrupt flag.

use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use signal_hook::{consts, flag};

use crate::exit::Exit;

#[cfg(unix)]
const SIGNALS: &[c_int] = &[consts::SIGINT, consts::SIGTERM, consts::SIGHUP];
#[cfg(not(unix))]
const SIGNALS: &[c_int] = &[consts::SIGINT, consts::SIGTERM, consts::SIGBREAK];

/// A first signal sets `interrupt`, and a second ends the process.
pub fn catch(interrupt: &Arc<AtomicBool>) {
    for &signal in SIGNALS {
        #[cfg(unix)]
        if is_ignored(signal) {
            continue;
        }
        // Without a handler a signal is a kill, which the journal survives.
        let _ = flag::register_conditional_shutdown(signal, Exit::Interrupted as c_int, interrupt.clone())
            .and_then(|_| flag::register(signal, interrupt.clone()));
    }
}

/// As `nohup` arranges for SIGHUP, and a script's `&` for SIGINT.
#[cfg(unix)]
fn is_ignored(signal: c_int) -> bool {
    use nix::libc;
    // SAFETY: all zeros is a valid `sigaction`, and without a new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}
