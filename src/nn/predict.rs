//! The outputs of one trained network, with the bits that training saw.

use ndarray::{Array2, ArrayView2, Axis, s};

use super::{Architecture, DerivativeAt, Inputs, Network, Pass, Precision, Setup};
use crate::math::{Level, Real};

const CHUNK_ROWS: usize = 120;

/// `inputs` are scaled: `[row, input]`, or the pairs of `Entries` if a row has so many `entries`. The result is
/// `[row, output]`.
pub fn predict(
    architecture: &Architecture,
    precision: Precision,
    parameters: &[f64],
    inputs: ArrayView2<f64>,
    entries: Option<usize>,
) -> Array2<f64> {
    match precision {
        Precision::F32 => predict_in::<f32>(architecture, parameters, inputs, entries),
        Precision::F64 => predict_in::<f64>(architecture, parameters, inputs, entries),
    }
}

fn predict_in<T: Real>(
    architecture: &Architecture,
    parameters: &[f64],
    inputs: ArrayView2<f64>,
    entries: Option<usize>,
) -> Array2<f64> {
    let level = Level::available()[0];
    let setup = Setup { level, lanes: 1, capacity: CHUNK_ROWS, derivative_at: DerivativeAt::Input, has_dropout: false };
    let mut network = Network::<T>::new(architecture, setup);
    network.set_parameters(0, parameters);
    let mut chunk = setup.zeros::<T>(inputs.ncols());
    let mut outputs = Array2::zeros((inputs.nrows(), architecture.outputs()));
    let pairs = inputs.axis_chunks_iter(Axis(0), CHUNK_ROWS).zip(outputs.axis_chunks_iter_mut(Axis(0), CHUNK_ROWS));
    for (inputs, mut outputs) in pairs {
        let rows = inputs.nrows();
        let mut given = chunk.view_mut(rows).slice_move(s![.., ..inputs.ncols(), 0]);
        given.zip_mut_with(&inputs, |to, &from| *to = T::from_f64(from));
        network.forward(&Pass::new(rows, Inputs::new(&chunk, rows, entries)));
        let computed = network.outputs().view(rows).slice_move(s![.., ..architecture.outputs(), 0]);
        outputs.zip_mut_with(&computed, |to, from| *to = from.to_f64() + 0.0);
    }
    outputs
}
