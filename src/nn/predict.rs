//! The outputs of one trained network, with the bits that training saw.

use ndarray::{Array2, ArrayView2, Axis, s};

use super::{Architecture, DerivativeAt, Layer, Network, Precision};
use crate::math::{Level, Real, Tensor};

const CHUNK_ROWS: usize = 120;

/// `inputs` is `[row, input]`, already scaled; the result is `[row, output]`.
pub fn predict(
    architecture: &Architecture,
    precision: Precision,
    layers: &[Layer],
    inputs: ArrayView2<f64>,
) -> Array2<f64> {
    match precision {
        Precision::F32 => predict_in::<f32>(architecture, layers, inputs),
        Precision::F64 => predict_in::<f64>(architecture, layers, inputs),
    }
}

fn predict_in<T: Real>(architecture: &Architecture, layers: &[Layer], inputs: ArrayView2<f64>) -> Array2<f64> {
    let level = Level::available()[0];
    let mut network = Network::<T>::new(level, architecture, DerivativeAt::Input, false, (CHUNK_ROWS, 1));
    network.set_parameters(0, &Layer::flatten(layers));
    let mut chunk = Tensor::<T>::zeros(level, CHUNK_ROWS, inputs.ncols(), 1);
    let mut outputs = Array2::zeros((inputs.nrows(), architecture.outputs()));
    let pairs = inputs.axis_chunks_iter(Axis(0), CHUNK_ROWS).zip(outputs.axis_chunks_iter_mut(Axis(0), CHUNK_ROWS));
    for (inputs, mut outputs) in pairs {
        let rows = inputs.nrows();
        chunk
            .view_mut(rows)
            .slice_mut(s![.., ..inputs.ncols(), 0])
            .zip_mut_with(&inputs, |to, &from| *to = T::from_f64(from));
        network.forward(chunk.view(rows), None);
        network.activate_outputs(rows);
        let computed = network.outputs().view(rows);
        outputs
            .zip_mut_with(&computed.slice(s![.., ..architecture.outputs(), 0]), |to, from| *to = from.to_f64() + 0.0);
    }
    outputs
}
