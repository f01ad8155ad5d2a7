//! A density over draws: a kernel at each observed one, and a flat prior.

use std::f64::consts::{PI, SQRT_2};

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
const BANDWIDTH: f64 = 0.2;

pub struct Parzen<'a> {
    scales: &'a [Scale],
    /// With their weights, against a prior of weight 1.
    points: Vec<(&'a Draw, f64)>,
    bandwidth: f64,
    /// The chance that a kernel leaves its choice for any one.
    wander: f64,
}

impl<'a> Parzen<'a> {
    pub fn new(scales: &'a [Scale], points: Vec<(&'a Draw, f64)>) -> Self {
        let count = points.len().max(1) as f64;
        let bandwidth = BANDWIDTH * libm::pow(count, -1.0 / (scales.len() as f64 + 4.0));
        Self { scales, points, bandwidth, wander: (2.0 / (count + 2.0)).max(0.1) }
    }

    fn total_weight(&self) -> f64 {
        1.0 + self.points.iter().map(|(_, weight)| weight).sum::<f64>()
    }

    /// A kernel must reach the neighbours on a short list.
    fn deviation(&self, values: f64) -> f64 {
        self.bandwidth.max(0.5 / values)
    }

    pub fn sample(&self, stream: &mut Stream) -> Draw {
        let mut left = stream.uniform() * self.total_weight();
        let centre = self.points.iter().find(|(_, weight)| {
            left -= weight;
            left < 0.0
        });
        let coordinate = |(place, scale): (usize, &Scale)| match (centre, *scale) {
            (Some((centre, _)), Scale::Ordered(values)) => loop {
                let near = centre[place] + self.deviation(values) * stream.normal();
                if (0.0..1.0).contains(&near) {
                    break near;
                }
            },
            (Some((centre, _)), Scale::Choice(_)) if stream.uniform() >= self.wander => centre[place],
            _ => stream.uniform(),
        };
        self.scales.iter().enumerate().map(coordinate).collect()
    }

    pub fn density(&self, draw: &Draw) -> f64 {
        let kernel = |(scale, (&at, &centre)): (&Scale, (&f64, &f64))| match *scale {
            Scale::Ordered(values) => {
                let deviation = self.deviation(values);
                let inside =
                    (libm::erf(centre / (deviation * SQRT_2)) + libm::erf((1.0 - centre) / (deviation * SQRT_2))) / 2.0;
                let distance = (at - centre) / deviation;
                libm::exp(-distance * distance / 2.0) / (deviation * (2.0 * PI).sqrt() * inside)
            }
            Scale::Choice(values) if (at * values).floor() == (centre * values).floor() => {
                self.wander + (1.0 - self.wander) * values
            }
            Scale::Choice(_) => self.wander,
        };
        let kernels = self.points.iter().map(|(centre, weight)| {
            weight * self.scales.iter().zip(draw.iter().zip(*centre)).map(kernel).product::<f64>()
        });
        (1.0 + kernels.sum::<f64>()) / self.total_weight()
    }
}
