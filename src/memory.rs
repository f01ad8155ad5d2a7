//! Refuses work that cannot fit in memory, before anything is allocated.

use std::sync::LazyLock;

use sysinfo::System;
use unit_prefix::NumberPrefix;

/// Anything smaller is assumed to fit, so that small jobs never ask the system.
const ALWAYS_FITS: f64 = 64e6;

static INSTALLED: LazyLock<u64> = LazyLock::new(|| {
    let mut system = System::new();
    system.refresh_memory();
    let limit = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory);
    system.total_memory().min(limit)
});

/// The bytes that one job may plan to use.
pub fn budget() -> f64 {
    0.8 * *INSTALLED as f64
}

/// The error completes a sentence whose subject is what needs the memory: "needs 3 TiB of memory, ...".
/// Sizes are floats so that callers can multiply absurd counts without overflow.
pub fn require(bytes: f64) -> Result<(), String> {
    if bytes <= ALWAYS_FITS || bytes <= budget() {
        return Ok(());
    }
    Err(format!("needs {} of memory, and this machine can spare {}", size_text(bytes), size_text(budget())))
}

fn size_text(bytes: f64) -> String {
    match NumberPrefix::binary(bytes.trunc()) {
        NumberPrefix::Standalone(number) => format!("{number:.0} B"),
        NumberPrefix::Prefixed(prefix, number) if bytes < u64::MAX as f64 => format!("{number:.2} {prefix}B"),
        NumberPrefix::Prefixed(..) => format!("{bytes:.1e} bytes"),
    }
}
