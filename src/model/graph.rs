//! Builds an ONNX graph. Values are passed around by name.

use super::protobuf::{
    AttributeProto, DOUBLE, Dimension, FLOAT, GraphProto, INT_ATTRIBUTE, NodeProto, TensorProto, TensorShapeProto,
    TensorType, TypeProto, ValueInfoProto,
};
use super::trained::tensor_bytes;
use crate::nn::Precision;

pub const INPUT: &str = "input";
const OUTPUT: &str = "output";

#[derive(Default)]
pub struct Graph {
    nodes: Vec<NodeProto>,
    constants: Vec<TensorProto>,
}

fn data_type(precision: Precision) -> i32 {
    if precision == Precision::F32 { FLOAT } else { DOUBLE }
}

impl Graph {
    pub fn constant(&mut self, data_type: i32, shape: &[usize], raw_data: Vec<u8>) -> String {
        let name = format!("constant_{}", self.constants.len());
        let dims = shape.iter().map(|&size| size as i64).collect();
        self.constants.push(TensorProto { dims, data_type, name: name.clone(), raw_data });
        name
    }

    pub fn numbers<'a>(
        &mut self,
        precision: Precision,
        shape: &[usize],
        values: impl IntoIterator<Item = &'a f64>,
    ) -> String {
        self.constant(data_type(precision), shape, tensor_bytes(values, precision))
    }

    pub fn apply(&mut self, operator: &str, inputs: &[&str]) -> String {
        self.apply_with(operator, inputs, None)
    }

    pub fn apply_with(&mut self, operator: &str, inputs: &[&str], attribute: Option<(&str, i64)>) -> String {
        let output = format!("{}_{}", operator.to_lowercase(), self.nodes.len());
        let attribute =
            attribute.map(|(name, value)| AttributeProto { name: name.into(), i: Some(value), r#type: INT_ATTRIBUTE });
        self.nodes.push(NodeProto {
            input: inputs.iter().map(|&input| input.into()).collect(),
            output: vec![output.clone()],
            op_type: operator.into(),
            attribute: attribute.into_iter().collect(),
        });
        output
    }

    pub fn cast(&mut self, value: &str, to: Precision) -> String {
        self.apply_with("Cast", &[value], Some(("to", data_type(to).into())))
    }

    /// `input` and `output` are each a precision and a width. The last node gives the output.
    pub fn finish(mut self, input: (Precision, usize), output: (Precision, usize)) -> GraphProto {
        if let Some(last) = self.nodes.last_mut() {
            last.output = vec![OUTPUT.into()];
        }
        let rows_of = |name: &str, (precision, width): (Precision, usize)| {
            let rows = Dimension { dim_value: None, dim_param: Some("rows".into()) };
            let dim = vec![rows, Dimension { dim_value: Some(width as i64), dim_param: None }];
            let tensor = TensorType { elem_type: data_type(precision), shape: Some(TensorShapeProto { dim }) };
            vec![ValueInfoProto { name: name.into(), r#type: Some(TypeProto { tensor_type: Some(tensor) }) }]
        };
        GraphProto {
            node: self.nodes,
            name: "network".into(),
            initializer: self.constants,
            input: rows_of(INPUT, input),
            output: rows_of(OUTPUT, output),
        }
    }
}
