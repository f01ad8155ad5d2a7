//! Models as safetensors, named and oriented as the state of a PyTorch `nn.Sequential` in which an activation follows
//! each `nn.Linear`: `0.weight` is `[unit, input]`, then come `0.bias`, `2.weight` and so on.

use std::fmt::Display;
use std::path::Path;

use ndarray::{Array1, Array2};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use super::trained::{FORMAT, METADATA_KEY, Model, tensor_bytes};
use crate::error::Error;
use crate::memory;
use crate::nn::{Bias, Layer, Precision};

impl Model {
    /// The bytes of its `.safetensors` file.
    pub fn to_safetensors(&self) -> Vec<u8> {
        let precision = self.description.precision;
        let mut tensors = Vec::new();
        for (index, Layer { weights, biases }) in self.layers.iter().enumerate() {
            let (module, weights) = (2 * index, weights.t());
            tensors.push((format!("{module}.weight"), weights.shape().to_vec(), tensor_bytes(weights, precision)));
            if self.description.architecture.bias != Bias::Absent {
                tensors.push((format!("{module}.bias"), vec![biases.len()], tensor_bytes(biases, precision)));
            }
        }
        let dtype = if precision == Precision::F32 { Dtype::F32 } else { Dtype::F64 };
        let views = tensors.iter().map(|(name, shape, bytes)| {
            (name, TensorView::new(dtype, shape.clone(), bytes).expect("the bytes have that shape"))
        });
        // Several keys would be written in a random order.
        let metadata = [(METADATA_KEY.to_owned(), self.description.to_json())];
        safetensors::serialize(views, Some(metadata.into())).expect("the tensors are valid")
    }

    /// The error is a sentence about "the file".
    pub(crate) fn from_safetensors(bytes: &[u8]) -> Result<Self, String> {
        let description =
            description(bytes)?.ok_or("the file has weights, but was not written by `gradsweep export`")?;
        let model =
            Self { description: serde_json::from_value(description).map_err(damaged)?, layers: read_layers(bytes)? };
        if model.is_consistent() { Ok(model) } else { Err(damaged("its weights do not fit its metadata")) }
    }

    /// Reads a `.safetensors` file that [`save`](Self::save) or `gradsweep export` wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        read_file(path.as_ref(), Self::from_safetensors)
            .map_err(|cause| Error::invalid(cause, "name a .safetensors file from `gradsweep export`"))
    }
}

/// The weights alone, also of a file that PyTorch wrote. Absent biases are 0.
pub fn read_layers(bytes: &[u8]) -> Result<Vec<Layer>, String> {
    description(bytes)?;
    let file = SafeTensors::deserialize(bytes).map_err(damaged)?;
    let mut modules = Vec::new();
    for name in file.names() {
        match name.split_once('.').map(|(module, part)| (module.parse::<usize>(), part)) {
            Some((Ok(module), "weight" | "bias")) => modules.push(module),
            _ => {
                return Err(format!(
                    "the file holds {name:?}, which is no part of an `nn.Sequential` of `nn.Linear` layers"
                ));
            }
        }
    }
    modules.sort_unstable();
    modules.dedup();
    if modules.is_empty() {
        return Err("the file holds no weights".into());
    }
    modules.into_iter().map(|module| layer(&file, module)).collect()
}

/// As `read_layers`. The error names the file.
pub fn read_layers_from(path: &Path) -> Result<Vec<Layer>, String> {
    read_file(path, read_layers)
}

fn read_file<T>(path: &Path, parse: impl Fn(&[u8]) -> Result<T, String>) -> Result<T, String> {
    let read = || {
        let metadata = path.metadata().map_err(|error| error.to_string())?;
        if !metadata.is_file() {
            return Err("it is not a file".into());
        }
        // The bytes, and their numbers twice as f64.
        memory::require(5.0 * metadata.len() as f64).map_err(|need| format!("it {need}"))?;
        parse(&std::fs::read(path).map_err(|error| error.to_string())?)
    };
    read().map_err(|cause| format!("cannot read {}: {cause}", path.display()))
}

fn damaged(cause: impl Display) -> String {
    format!("the file is damaged, or no safetensors model ({cause})")
}

/// None for a file from elsewhere.
fn description(bytes: &[u8]) -> Result<Option<serde_json::Value>, String> {
    let (_, header) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
    let Some(json) = header.metadata().as_ref().and_then(|metadata| metadata.get(METADATA_KEY)) else {
        return Ok(None);
    };
    let description: serde_json::Value = serde_json::from_str(json).map_err(damaged)?;
    match description["format"].as_u64() {
        Some(format) if format > FORMAT => Err(format!(
            "the file has model format {format}, and this gradsweep reads up to {FORMAT}: install a newer one"
        )),
        _ => Ok(Some(description)),
    }
}

fn layer(file: &SafeTensors, module: usize) -> Result<Layer, String> {
    let misshapen = |part: &str| damaged(format!("`{module}.{part}` has the wrong shape"));
    let tensor = file.tensor(&format!("{module}.weight")).map_err(damaged)?;
    let &[units @ (1..), inputs @ (1..)] = tensor.shape() else { return Err(misshapen("weight")) };
    let weights = Array2::from_shape_vec((units, inputs), numbers(&tensor)?).map_err(|_| misshapen("weight"))?;
    let biases = match file.tensor(&format!("{module}.bias")) {
        Ok(tensor) if tensor.shape() == [units] => numbers(&tensor)?.into(),
        Ok(_) => return Err(misshapen("bias")),
        Err(_) => Array1::zeros(units),
    };
    Ok(Layer { weights: weights.t().as_standard_layout().into_owned(), biases })
}

fn numbers(tensor: &TensorView) -> Result<Vec<f64>, String> {
    let bytes = tensor.data();
    match tensor.dtype() {
        Dtype::F32 => Ok(bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes).into()).collect()),
        Dtype::F64 => Ok(bytes.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect()),
        other => Err(format!("the file holds {other} numbers, and only F32 and F64 can be read")),
    }
}
