//! Refuses work that cannot fit in memory, before anything is allocated.

use std::sync::LazyLock;

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};
use unit_prefix::NumberPrefix;

/// Anything smaller is assumed to fit, so that small jobs never ask the system.
const ALWAYS_FITS: f64 = 64e6;

/// The code, the libraries and the main thread.
const PROGRAM_BYTES: u64 = 64 << 20;
const STACK_BYTES: u64 = 2 << 20;
/// The addresses that glibc's `malloc` sets aside for each thread.
const ARENA_BYTES: u64 = 64 << 20;

/// The machine's memory, or the least limit of the process's cgroup and those above it.
static PHYSICAL: LazyLock<u64> = LazyLock::new(|| {
    let Ok(mut system) = System::new() else { return u64::MAX };
    system.refresh_memory();
    let cgroup = sysinfo::get_current_pid().ok().and_then(|own| {
        system.refresh_processes_specifics(
            ProcessesToUpdate::Some(&[own]),
            false,
            ProcessRefreshKind::nothing().without_tasks(),
        );
        system.process(own)?.cgroup_limits()
    });
    // A cgroup may have no memory controller of its own, inside a container that has one.
    let cgroup = cgroup.or_else(|| system.cgroup_limits());
    system.total_memory().min(cgroup.map_or(u64::MAX, |limits| limits.total_memory))
});

/// A limit of `ulimit`, which also counts memory that is set aside and never used.
struct Ulimit {
    bytes: u64,
    /// For a thread that trains, and one that reads data.
    bytes_per_job: u64,
}

#[cfg(unix)]
fn ulimits() -> impl Iterator<Item = Ulimit> {
    use nix::sys::resource::{Resource, getrlimit};
    let per_thread = [(Resource::RLIMIT_AS, STACK_BYTES + ARENA_BYTES), (Resource::RLIMIT_DATA, STACK_BYTES)];
    per_thread.into_iter().filter_map(|(resource, per_thread)| {
        let (soft, _) = getrlimit(resource).ok()?;
        #[allow(clippy::unnecessary_cast, reason = "its type differs between systems")]
        Some(Ulimit { bytes: soft as u64, bytes_per_job: 2 * per_thread })
    })
}

#[cfg(not(unix))]
fn ulimits() -> impl Iterator<Item = Ulimit> {
    std::iter::empty()
}

/// So many threads leave half of each `ulimit` for the work.
pub fn most_threads() -> usize {
    let most = ulimits().map(|limit| limit.bytes / 2 / limit.bytes_per_job).min();
    most.and_then(|most| most.try_into().ok()).unwrap_or(usize::MAX)
}

/// The bytes that one job may plan to use.
pub fn budget() -> f64 {
    // One more, for the threads that wait for the others.
    let jobs = rayon::current_num_threads() as u64 + 1;
    let left = ulimits().map(|limit| limit.bytes.saturating_sub(PROGRAM_BYTES + jobs * limit.bytes_per_job));
    0.8 * left.fold(*PHYSICAL, u64::min) as f64
}

/// The error completes a sentence whose subject is what needs the memory: "needs 3 TiB of memory, ...".
/// Sizes are floats so that callers can multiply absurd counts without overflow.
pub fn require(bytes: f64) -> Result<(), String> {
    if bytes <= ALWAYS_FITS || bytes <= budget() {
        return Ok(());
    }
    Err(format!("needs {} of memory, and this process can spare {}", size_text(bytes), size_text(budget())))
}

fn size_text(bytes: f64) -> String {
    match NumberPrefix::binary(bytes.trunc()) {
        NumberPrefix::Standalone(number) => format!("{number:.0} B"),
        NumberPrefix::Prefixed(prefix, number) if bytes < u64::MAX as f64 => format!("{number:.2} {prefix}B"),
        NumberPrefix::Prefixed(..) => format!("{bytes:.1e} bytes"),
    }
}
