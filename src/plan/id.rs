//! Content hashes that name configurations and runs.

use std::fmt;

use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use crate::config::Spec;
use crate::nn::{Knob, Knobs};

/// Raise it with any change to the bits that training gives, so that no stored result is mistaken for a new one.
const NUMERICS_VERSION: u32 = 1;

/// Shown as its first 16 hexadecimal digits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id(pub u128);

impl Id {
    /// Of all that decides a configuration's numbers, except its knobs.
    pub(super) fn of_family(spec: &Spec) -> Self {
        let mut hasher = Xxh3::new();
        let content = serde_json::to_vec(&(NUMERICS_VERSION, &spec.facts.digest, &spec.recipe, &spec.init));
        hasher.update(&content.expect("settings serialise"));
        Self(hasher.digest128())
    }

    pub(super) fn of_config(family: Self, knobs: &Knobs, layers: usize) -> Self {
        let mut values = knobs.values;
        // One rate for all layers is the same run however it was written.
        let is_even = knobs.layer_rates.is_empty() || (1..layers).all(|layer| knobs.rate(layer) == knobs.rate(0));
        values[Knob::LearningRate as usize] = knobs.rate(0);
        let id = family.with(values.map(f64::to_bits));
        if is_even { id } else { (1..layers).fold(id, |id, layer| id.with([knobs.rate(layer).to_bits()])) }
    }

    pub(super) fn with<const N: usize>(self, words: [u64; N]) -> Self {
        let mut all = [[0; 8]; 16];
        (all[0], all[1]) = ((self.0 as u64).to_le_bytes(), ((self.0 >> 64) as u64).to_le_bytes());
        all[2..N + 2].copy_from_slice(&words.map(u64::to_le_bytes));
        // The eighth digit is c or d, so that no spreadsheet reads an id as a number.
        Self(xxh3_128(all[..N + 2].as_flattened()) & !(0x2 << 96) | 0xc << 96)
    }

    pub fn short(self) -> u64 {
        (self.0 >> 64) as u64
    }

    pub fn digits(self) -> [u8; 16] {
        std::array::from_fn(|place| b"0123456789abcdef"[(self.short() >> (60 - 4 * place)) as usize & 15])
    }
}

impl fmt::Display for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:016x}", self.short())
    }
}
