//! A density over draws: a kernel at each observed one, and a flat prior.

use std::f64::consts::{FRAC_PI_2, SQRT_2};

use crate::math::random::Stream;
use crate::plan::Draw;

/// How a coordinate of a draw is read.
#[derive(Clone, Copy)]
pub enum Scale {
    /// Near coordinates are near values, of which there are so many, or else infinitely many.
    Ordered(f64),
    /// So many unrelated values.
    Choice(f64),
}

/// Of the unit interval, for a lone observation. It narrows with more, by Scott's rule.
const BANDWIDTH: f64 = 0.1;

/// How a kernel spreads along one coordinate.
#[derive(Clone, Copy)]
enum Spread {
    /// Cut off at 0 and 1.
    Gaussian { deviation: f64 },
    /// `wander` is the chance of leaving the centre's value for any one.
    Choice { values: f64, wander: f64 },
}

struct Kernel<'a> {
    centre: &'a Draw,
    weight: f64,
    /// The integral of its Gaussians.
    volume: f64,
}

pub struct Parzen<'a> {
    spreads: Vec<Spread>,
    kernels: Vec<Kernel<'a>>,
    total_weight: f64,
}

impl<'a> Parzen<'a> {
    /// `points` come with their weights, against a prior of weight 1.
    pub fn new(scales: &[Scale], points: Vec<(&'a Draw, f64)>) -> Self {
        let count = points.len().max(1) as f64;
        let bandwidth = BANDWIDTH * libm::pow(count, -1.0 / (scales.len() as f64 + 4.0));
        let spread = |scale: &Scale| match *scale {
            // A kernel must reach the neighbours on a short list.
            Scale::Ordered(values) => Spread::Gaussian { deviation: bandwidth.max(0.5 / values) },
            Scale::Choice(values) => Spread::Choice { values, wander: (2.0 / (count + 2.0)).max(0.1) },
        };
        let spreads: Vec<_> = scales.iter().map(spread).collect();
        let integral = |(spread, centre): (&Spread, &f64)| match *spread {
            Spread::Gaussian { deviation } => {
                let side = |length: f64| libm::erf(length / (deviation * SQRT_2)) * deviation * FRAC_PI_2.sqrt();
                side(*centre) + side(1.0 - centre)
            }
            Spread::Choice { .. } => 1.0,
        };
        let kernel = |(centre, weight): (&'a Draw, f64)| Kernel {
            centre,
            weight,
            volume: spreads.iter().zip(centre).map(integral).product(),
        };
        let kernels: Vec<_> = points.into_iter().map(kernel).collect();
        Self { total_weight: 1.0 + kernels.iter().map(|kernel| kernel.weight).sum::<f64>(), spreads, kernels }
    }

    pub fn sample(&self, stream: &mut Stream) -> Draw {
        let mut left = stream.uniform() * self.total_weight;
        let kernel = self.kernels.iter().find(|kernel| {
            left -= kernel.weight;
            left < 0.0
        });
        let coordinate = |(place, spread): (usize, &Spread)| match (kernel, *spread) {
            (Some(kernel), Spread::Gaussian { deviation }) => loop {
                let near = kernel.centre[place] + deviation * stream.normal();
                if (0.0..1.0).contains(&near) {
                    break near;
                }
            },
            (Some(kernel), Spread::Choice { wander, .. }) if stream.uniform() >= wander => kernel.centre[place],
            _ => stream.uniform(),
        };
        self.spreads.iter().enumerate().map(coordinate).collect()
    }

    pub fn density(&self, draw: &Draw) -> f64 {
        let height = |kernel: &Kernel| {
            let (mut height, mut squares) = (kernel.weight / kernel.volume, 0.0);
            for (spread, (at, centre)) in self.spreads.iter().zip(draw.iter().zip(kernel.centre)) {
                match *spread {
                    Spread::Gaussian { deviation } => {
                        squares += (at - centre) * (at - centre) / (deviation * deviation)
                    }
                    Spread::Choice { values, wander } if (at * values) as u64 == (centre * values) as u64 => {
                        height *= wander + (1.0 - wander) * values;
                    }
                    Spread::Choice { wander, .. } => height *= wander,
                }
            }
            height * libm::exp(-squares / 2.0)
        };
        (1.0 + self.kernels.iter().map(height).sum::<f64>()) / self.total_weight
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::random::Purpose;

    #[test]
    fn the_density_integrates_to_one_and_describes_the_samples() {
        const CELLS: usize = 300;
        const SAMPLES: usize = 20_000;
        let points = [vec![0.02, 0.1], vec![0.6, 0.9]];
        let scales = [Scale::Ordered(f64::INFINITY), Scale::Choice(3.0)];
        let parzen = Parzen::new(&scales, vec![(&points[0], 1.5), (&points[1], 0.5)]);
        let middle = |cell: usize| (cell as f64 + 0.5) / CELLS as f64;
        let grid = || (0..CELLS * CELLS).map(|cell| vec![middle(cell / CELLS), middle(cell % CELLS)]);
        let mass = |draw: Draw| parzen.density(&draw) / (CELLS * CELLS) as f64;
        assert!((grid().map(mass).sum::<f64>() - 1.0).abs() < 1e-4);

        let is_in_corner = |draw: &Draw| draw[0] < 0.1 && draw[1] < 1.0 / 3.0;
        let mut stream = Stream::new(0, Purpose::Search, 0);
        let hits = (0..SAMPLES).filter(|_| is_in_corner(&parzen.sample(&mut stream))).count();
        assert!((grid().filter(is_in_corner).map(mass).sum::<f64>() - hits as f64 / SAMPLES as f64).abs() < 0.01);
    }
}
