//! Inverted dropout, as a function of seed, epoch, layer, row and unit.

use crate::math::random::{Purpose, Stream, counter_bits};
use crate::math::{Level, Real, Tensor, with_simd};

pub struct Dropout<T> {
    seeds: Vec<u64>,
    /// A unit is dropped when its random bits fall below this.
    thresholds: Vec<u32>,
    gains: Vec<T>,
    /// By layer, the two halves of each lane's key.
    keys: Vec<[Vec<u32>; 2]>,
    /// The place of the next chunk's first row in the epoch's order.
    pub first_row: usize,
}

impl<T: Real> Dropout<T> {
    /// `lanes` gives each lane's seed and share of dropped units.
    pub fn new(lanes: &[(u64, f64)], hidden_layers: usize) -> Self {
        Self {
            seeds: lanes.iter().map(|lane| lane.0).collect(),
            thresholds: lanes.iter().map(|lane| (lane.1 * 4_294_967_296.0) as u32).collect(),
            gains: lanes.iter().map(|lane| T::from_f64(1.0 / (1.0 - lane.1))).collect(),
            keys: vec![[vec![0; lanes.len()], vec![0; lanes.len()]]; hidden_layers],
            first_row: 0,
        }
    }

    pub fn begin_epoch(&mut self, epoch: u32) {
        for (layer, [low, high]) in self.keys.iter_mut().enumerate() {
            let mut key = 0;
            for (lane, &seed) in self.seeds.iter().enumerate() {
                if lane == 0 || seed != self.seeds[lane - 1] {
                    key = Stream::new(seed, Purpose::Dropout, (layer as u64) << 32 | u64::from(epoch)).bits();
                }
                (low[lane], high[lane]) = (key as u32, (key >> 32) as u32);
            }
        }
    }

    /// Fills `mask` with 0 for dropped units and the gain for the others.
    pub(super) fn draw(&self, level: Level, layer: usize, rows: usize, units: usize, mask: &mut Tensor<T>) {
        let (lanes, row_len) = (mask.lanes(), mask.row_len());
        let [low, high] = &self.keys[layer];
        let (low, high, thresholds, gains) =
            (&low[..lanes], &high[..lanes], &self.thresholds[..lanes], &self.gains[..lanes]);
        let factor = |lane: usize, counter: u32| {
            if counter_bits([low[lane], high[lane]], counter) < thresholds[lane] { T::default() } else { gains[lane] }
        };
        with_simd!(level, _simd => for (row, mask) in mask.rows_mut(rows).chunks_exact_mut(row_len).enumerate() {
            let first = (self.first_row + row).wrapping_mul(units) as u32;
            if lanes == 1 {
                for (unit, value) in mask.iter_mut().enumerate() {
                    *value = factor(0, first.wrapping_add(unit as u32));
                }
            } else {
                for (unit, mask) in mask.chunks_exact_mut(lanes).enumerate() {
                    for (lane, value) in mask.iter_mut().enumerate() {
                        *value = factor(lane, first.wrapping_add(unit as u32));
                    }
                }
            }
        })
    }
}
