//! The `[model]` of one configuration.

use std::sync::Arc;

use ndarray::Array1;

use super::Value;
use super::reader::Reader;
use super::resolve::Memo;
use super::resolve_data::matrix;
use crate::data::{Facts, Task};
use crate::error::Result;
use crate::nn::{Activation, Architecture, Bias, DenseWeights, Init, Output, Scheme};

const MAX_LAYERS: usize = 1000;

pub fn architecture(reader: &mut Reader, facts: &Facts) -> Result<Architecture> {
    let listed = reader.peek("model.hidden").and_then(|node| node.value.as_list()).map(<[_]>::len);
    let depth = listed.unwrap_or_else(|| reader.itemised_len("model.hidden"));
    if depth > MAX_LAYERS {
        return Err(reader.error(
            "model.hidden",
            format!("the model has {depth} hidden layers"),
            format!("the limit is {MAX_LAYERS}"),
        ));
    }
    let items = reader.items("model.hidden", vec![Value::text("none"); depth], "each hidden layer")?;
    if depth == 0 {
        reader.note("model.hidden", None, Some(Value::List([].into())));
    }
    // An item that is "none" leaves its layer out.
    let hidden: Vec<usize> = items.iter().filter_map(Value::as_number).map(|width| width as usize).collect();
    let mut activations = Vec::new();
    if !hidden.is_empty() {
        let names = reader.items(
            "model.activation",
            vec![Value::text("relu"); hidden.len()],
            "each hidden layer, or one for all",
        )?;
        activations.extend(names.iter().filter_map(|name| name.as_text()?.parse::<Activation>().ok()));
        if reader.peek("model.activation").is_none() && reader.itemised_len("model.activation") == 0 {
            reader.note("model.activation", None, names.first().cloned());
        }
    }
    let is_binary = facts.task == Task::Classification && facts.targets == 2;
    let default = if facts.task == Task::Regression {
        "linear"
    } else if is_binary {
        "sigmoid"
    } else {
        "softmax"
    };
    let output =
        reader.value_or("model.output", Value::text(default)).label().parse().map_or(Output::Softmax, Output::Each);
    if output == Output::Softmax && facts.targets == 1 {
        return Err(reader.error(
            "model.output",
            "softmax over one output is always 1",
            "use \"sigmoid\", or give a target for each output",
        ));
    }
    let outputs = if is_binary && output != Output::Softmax { 1 } else { facts.targets };
    let bias = match reader.value_or("model.bias", Value::Bool(true)) {
        Value::Bool(true) => Bias::Learned,
        Value::Bool(false) => Bias::Absent,
        _ => Bias::Frozen,
    };
    Ok(Architecture { widths: [&[facts.inputs], &hidden[..], &[outputs]].concat(), activations, output, bias })
}

pub fn init(reader: &mut Reader, architecture: &Architecture, memo: &mut Memo) -> Result<Init> {
    if let Some(layers) = given_layers(reader, architecture, memo)? {
        let shapes = |shapes: &mut dyn Iterator<Item = (usize, usize)>| {
            shapes.map(|(inputs, units)| format!("{inputs} x {units}")).collect::<Vec<_>>().join(", ")
        };
        if !layers.iter().map(|layer| layer.weights.dim()).eq(architecture.shapes()) {
            let (given, needed) =
                (shapes(&mut layers.iter().map(|layer| layer.weights.dim())), shapes(&mut architecture.shapes()));
            let help = "each layer is [input][unit]; the data and `model.hidden` decide the sizes";
            return Err(reader.error(
                "model.weights",
                format!("`model.weights` has layers of {given}, and the model needs {needed}"),
                help,
            ));
        }
        if architecture.bias == Bias::Absent && layers.iter().flat_map(|layer| &layer.biases).any(|&bias| bias != 0.0) {
            return Err(reader.error(
                "model.bias",
                "`model.weights` comes with biases, and the model has none",
                "set `model.bias = true`",
            ));
        }
        return Ok(Init::Given(architecture.values_from(&layers).into()));
    }
    let value = reader.value_or("model.init", Value::text(Scheme::GlorotUniform.into()));
    let mut numbers = |key, defaults: Vec<f64>, each| -> Result<Vec<f64>> {
        Ok(reader
            .items(key, defaults.into_iter().map(Value::Number).collect(), each)?
            .iter()
            .filter_map(Value::as_number)
            .collect())
    };
    Ok(match value.as_text() {
        None => Init::Constant(value.as_number().unwrap_or_default()),
        Some("normal") => Init::Normal(numbers(
            "model.init_std",
            vec![1.0; architecture.shapes().len()],
            "each layer, or one for all",
        )?),
        Some("uniform") => match numbers("model.init_range", vec![-1.0, 1.0], "each end")?[..] {
            [low, high] if low <= high => Init::Uniform([low, high]),
            _ => {
                return Err(reader.error(
                    "model.init_range",
                    "`model.init_range` runs backwards",
                    "write the low end first",
                ));
            }
        },
        Some(name) => Init::Scaled(name.parse().unwrap_or(Scheme::GlorotUniform)),
    })
}

fn given_layers(
    reader: &mut Reader,
    architecture: &Architecture,
    memo: &mut Memo,
) -> Result<Option<Arc<[DenseWeights]>>> {
    let Some(node) = reader.node("model.weights") else { return Ok(None) };
    if let Some(path) = node.value.as_text() {
        if !memo.exported.contains_key(path) {
            let layers = crate::model::read_layers_from(path.as_ref())
                .map_err(|cause| node.origin.error(cause, "name a .safetensors file from `gradsweep export`"))?;
            memo.exported.insert(path.into(), layers.into());
        }
        return Ok(Some(memo.exported[path].clone()));
    }
    let mut layers = Vec::new();
    for layer in node.items() {
        let weights = matrix(layer, "a layer of `model.weights`")?;
        layers.push(DenseWeights { biases: Array1::zeros(weights.ncols()), weights });
    }
    if let Some(biases) = (architecture.bias != Bias::Absent).then(|| reader.node("model.biases")).flatten() {
        if !biases.items().iter().map(|row| row.items().len()).eq(layers.iter().map(|layer| layer.biases.len())) {
            let units: Vec<_> = layers.iter().map(|layer| layer.biases.len()).collect();
            return Err(biases.origin.error(
                "`model.biases` does not fit `model.weights`",
                format!("give a list for each layer, with these lengths: {units:?}"),
            ));
        }
        for (layer, row) in layers.iter_mut().zip(biases.items()) {
            layer.biases = row.items().iter().filter_map(|bias| bias.value.as_number()).collect();
        }
    }
    Ok(Some(layers.into()))
}
