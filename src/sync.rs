//! Locks.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Passes over poisoning: the panic that caused it reaches the caller anyway, and a second would only hide it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
