//! Synthetic datasets. With one seed, a larger dataset starts with the rows of a smaller one.

use std::f64::consts::{PI, TAU};

use ndarray::Array2;

use crate::data::choices::{Generator, Task};
use crate::data::dataset::{Dataset, TargetValues};
use crate::data::error::{DataError, Result, require_memory};
use crate::data::keys;
use crate::data::settings::Source;
use crate::math::random::{Purpose, Stream};

const TEACHER_UNITS: usize = 16;
/// Rows drawn only to measure the spread of a teacher's outputs.
const TEACHER_PROBES: usize = 1024;
const BLOBS: usize = 3;

/// The numbers pick the random streams, so they decide the rows.
#[derive(Clone, Copy)]
enum Draw {
    Inputs = 0,
    Rule = 1,
    Noise = 2,
}

impl Generator {
    pub fn task(self) -> Task {
        if self.classes() == 0 { Task::Regression } else { Task::Classification }
    }

    fn classes(self) -> usize {
        match self {
            Self::Linear | Self::Teacher | Self::Noise => 0,
            Self::Parity | Self::Moons | Self::Circles | Self::Spirals => 2,
            Self::Blobs => BLOBS,
        }
    }

    fn is_planar(self) -> bool {
        matches!(self, Self::Moons | Self::Circles | Self::Spirals)
    }
}

/// A generator with its settings.
#[derive(Clone, Copy)]
pub struct Synthetic {
    pub generator: Generator,
    pub rows: usize,
    pub inputs: usize,
    pub noise: f64,
}

/// Whether the source's rows depend on the seed.
pub fn is_drawn(source: &Source) -> bool {
    matches!(*source, Source::Generated { generator, noise, .. } if generator != Generator::Parity || noise != 0.0)
}

impl Synthetic {
    fn checked_rows(self, task: Option<Task>) -> Result<usize> {
        let Self { generator, inputs, .. } = self;
        let name = <&str>::from(generator);
        if generator.task() == Task::Regression && task == Some(Task::Classification) {
            let help = "use `parity`, `moons`, `circles`, `spirals` or `blobs`, or a loss and an output for regression";
            return Err(DataError::new(&keys::GENERATOR, format!("`{name}` gives numbers, not classes"), help));
        }
        let fewest = if generator.is_planar() { 2 } else { 1 };
        if inputs < fewest {
            let message = format!("`{name}` has too few inputs");
            return Err(DataError::new(&keys::INPUTS, message, format!("use {fewest} or more")));
        }
        let (rows, key) = match generator {
            Generator::Parity => (libm::exp2(inputs.min(1000) as f64), &keys::INPUTS),
            _ => (self.rows as f64, if inputs > self.rows { &keys::INPUTS } else { &keys::ROWS }),
        };
        let subject = format!("`{name}` with {rows:.3e} rows of {inputs} inputs");
        require_memory(8.0 * (rows + 64.0) * (inputs as f64 + 4.0), key, &subject, "use fewer rows or inputs")?;
        if !(1.0..=f64::from(u32::MAX)).contains(&rows) {
            return Err(DataError::new(key, format!("{subject} is out of range"), "use 1 to 4,294,967,295 rows"));
        }
        Ok(rows as usize)
    }

    pub fn dataset(self, task: Option<Task>, seed: u64) -> Result<Dataset> {
        let Self { generator, inputs, noise, .. } = self;
        let rows = self.checked_rows(task)?;
        let stream = |draw: Draw| Stream::new(seed, Purpose::Generator, draw as u64);
        let rule = Rule::new(generator, inputs, stream(Draw::Rule));
        let mut draws = stream(Draw::Inputs);
        let mut jitter = stream(Draw::Noise);
        let mut x = vec![0.0; rows * inputs];
        let mut y = Vec::with_capacity(rows);
        for (index, row) in x.chunks_exact_mut(inputs).enumerate() {
            let mut target = rule.draw(index, row, &mut draws);
            if noise != 0.0 {
                let noisy = if generator.classes() == 0 { std::slice::from_mut(&mut target) } else { row };
                noisy.iter_mut().for_each(|value| *value += noise * jitter.normal());
            }
            y.push(target);
        }
        let targets = match task.unwrap_or(generator.task()) {
            Task::Regression => TargetValues::Numbers(Array2::from_shape_fn((rows, 1), |(row, _)| y[row])),
            Task::Classification => {
                let names = (0..generator.classes()).map(|class| class.to_string()).collect();
                TargetValues::classes(y.iter().map(|&class| class as u32).collect(), names)?
            }
        };
        Ok(Dataset::of_numbers(inputs, x, targets))
    }
}

/// What all rows of one dataset have in common.
struct Rule {
    generator: Generator,
    /// Of unit length: the linear map, the teacher's hidden weights, or the directions of the blobs.
    directions: Vec<Vec<f64>>,
    teacher_outputs: Vec<f64>,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn fill_normal(values: &mut [f64], stream: &mut Stream) {
    values.fill_with(|| stream.normal());
}

fn direction(length: usize, stream: &mut Stream) -> Vec<f64> {
    let mut vector = vec![0.0; length];
    fill_normal(&mut vector, stream);
    let norm = dot(&vector, &vector).sqrt();
    vector.into_iter().map(|value| value / norm).collect()
}

impl Rule {
    fn new(generator: Generator, inputs: usize, mut stream: Stream) -> Self {
        let count = match generator {
            Generator::Linear => 1,
            Generator::Teacher => TEACHER_UNITS,
            Generator::Blobs => 2,
            _ => 0,
        };
        let directions = (0..count).map(|_| direction(inputs, &mut stream)).collect();
        let mut rule = Self { generator, directions, teacher_outputs: Vec::new() };
        match generator {
            Generator::Teacher => rule.calibrate_teacher(inputs, &mut stream),
            Generator::Blobs if inputs > 1 => rule.make_perpendicular(),
            _ => {}
        }
        rule
    }

    fn calibrate_teacher(&mut self, inputs: usize, stream: &mut Stream) {
        self.teacher_outputs = direction(TEACHER_UNITS, stream);
        let mut probe = vec![0.0; inputs];
        let square = |_| {
            fill_normal(&mut probe, stream);
            let output = self.teach(&probe);
            output * output
        };
        // The network is odd, so its mean is 0.
        let deviation = ((0..TEACHER_PROBES).map(square).sum::<f64>() / TEACHER_PROBES as f64).sqrt();
        self.teacher_outputs.iter_mut().for_each(|weight| *weight /= deviation);
    }

    fn make_perpendicular(&mut self) {
        let overlap = dot(&self.directions[0], &self.directions[1]);
        let norm = (1.0 - overlap * overlap).sqrt();
        let pairs = self.directions[0].iter().zip(&self.directions[1]);
        self.directions[1] = pairs.map(|(first, second)| (second - overlap * first) / norm).collect();
    }

    fn teach(&self, row: &[f64]) -> f64 {
        let units = self.directions.iter().zip(&self.teacher_outputs);
        units.map(|(weights, output)| output * libm::tanh(dot(weights, row))).sum()
    }

    /// Fills `row` and returns its target. Classes take turns.
    fn draw(&self, index: usize, row: &mut [f64], stream: &mut Stream) -> f64 {
        fill_normal(row, stream);
        let class = (index % self.generator.classes().max(1)) as f64;
        let mut place = |radius: f64, angle: f64, centre: [f64; 2]| {
            row[0] = centre[0] + radius * libm::cos(angle);
            row[1] = centre[1] + radius * libm::sin(angle);
        };
        match self.generator {
            Generator::Linear => return dot(&self.directions[0], row),
            Generator::Teacher => return self.teach(row),
            Generator::Noise => return stream.normal(),
            Generator::Parity => {
                row.iter_mut().rev().enumerate().for_each(|(bit, value)| *value = (index >> bit & 1) as f64);
                return f64::from(index.count_ones() % 2);
            }
            Generator::Moons => place(1.0, PI * (stream.uniform() + class), [class, 0.5 * class]),
            Generator::Circles => place(1.0 - 0.5 * class, TAU * stream.uniform(), [0.0; 2]),
            Generator::Spirals => {
                let radius = 0.1 + 0.9 * stream.uniform();
                place(radius, 1.5 * TAU * radius + PI * class, [0.0; 2]);
            }
            Generator::Blobs => self.move_to_blob(class, row),
        }
        class
    }

    /// The centres are 6 apart: the corners of a triangle in a random plane, or on a line if there is one input.
    fn move_to_blob(&self, class: f64, row: &mut [f64]) {
        const APART: f64 = 6.0;
        if let [only] = row {
            *only += APART * (class - 1.0);
            return;
        }
        let (radius, angle) = (APART / 3f64.sqrt(), TAU * class / BLOBS as f64);
        for (direction, reach) in self.directions.iter().zip([libm::cos(angle), libm::sin(angle)]) {
            row.iter_mut().zip(direction).for_each(|(value, along)| *value += radius * reach * along);
        }
    }
}
