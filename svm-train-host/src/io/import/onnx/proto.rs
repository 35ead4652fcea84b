//! The fields of `onnx.proto` that importing reads.

use prost::Message;

/// Values of `TensorProto.DataType`.
pub mod data_type {
    pub const FLOAT: i64 = 1;
    pub const INT64: i64 = 7;
    pub const DOUBLE: i64 = 11;
}

#[derive(Message)]
pub struct Model {
    #[prost(message, optional, tag = "7")]
    pub graph: Option<Graph>,
}

#[derive(Message)]
pub struct Graph {
    /// Each after those that it reads from.
    #[prost(message, repeated, tag = "1")]
    pub nodes: Vec<Node>,
    #[prost(message, repeated, tag = "5")]
    pub initializers: Vec<Tensor>,
    #[prost(message, repeated, tag = "11")]
    pub inputs: Vec<ValueInfo>,
    #[prost(message, repeated, tag = "12")]
    pub outputs: Vec<ValueInfo>,
}

#[derive(Message)]
pub struct Node {
    #[prost(string, repeated, tag = "1")]
    pub inputs: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    pub outputs: Vec<String>,
    #[prost(string, tag = "3")]
    pub name: String,
    #[prost(string, tag = "4")]
    pub operator: String,
    #[prost(message, repeated, tag = "5")]
    pub attributes: Vec<Attribute>,
    #[prost(string, tag = "7")]
    pub domain: String,
}

#[derive(Message)]
pub struct Attribute {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(int64, tag = "3")]
    pub integer: i64,
    #[prost(bytes = "vec", tag = "4")]
    pub text: Vec<u8>,
    #[prost(float, repeated, tag = "7")]
    pub floats: Vec<f32>,
    #[prost(int64, repeated, tag = "8")]
    pub integers: Vec<i64>,
    #[prost(string, repeated, tag = "9")]
    pub texts: Vec<String>,
}

#[derive(Message)]
pub struct Tensor {
    #[prost(int64, repeated, tag = "1")]
    pub dimensions: Vec<i64>,
    #[prost(int64, tag = "2")]
    pub data_type: i64,
    #[prost(float, repeated, tag = "4")]
    pub floats: Vec<f32>,
    #[prost(int32, repeated, tag = "5")]
    pub short_integers: Vec<i32>,
    #[prost(string, repeated, tag = "6")]
    pub texts: Vec<String>,
    #[prost(int64, repeated, tag = "7")]
    pub integers: Vec<i64>,
    #[prost(string, tag = "8")]
    pub name: String,
    /// Little-endian, in place of the typed fields.
    #[prost(bytes = "vec", tag = "9")]
    pub raw: Vec<u8>,
    #[prost(double, repeated, tag = "10")]
    pub doubles: Vec<f64>,
}

#[derive(Message)]
pub struct ValueInfo {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, optional, tag = "2")]
    pub kind: Option<Type>,
}

#[derive(Message)]
pub struct Type {
    #[prost(message, optional, tag = "1")]
    pub tensor: Option<TensorType>,
}

#[derive(Message)]
pub struct TensorType {
    #[prost(message, optional, tag = "2")]
    pub shape: Option<Shape>,
}

#[derive(Message)]
pub struct Shape {
    #[prost(message, repeated, tag = "1")]
    pub dimensions: Vec<Dimension>,
}

#[derive(Message)]
pub struct Dimension {
    /// `None` if it is left open.
    #[prost(int64, optional, tag = "1")]
    pub size: Option<i64>,
}

impl ValueInfo {
    /// The size of the last dimension, if it is stated.
    pub fn width(&self) -> Option<i64> {
        let shape = self.kind.as_ref()?.tensor.as_ref()?.shape.as_ref()?;
        shape.dimensions.last()?.size.filter(|&size| size > 0)
    }
}

impl Tensor {
    /// Its texts, or its integers as text; at most one more than a model can have classes.
    pub fn labels(&self) -> Vec<String> {
        let short = self.short_integers.iter().map(|&integer| i64::from(integer));
        let integers =
            short.chain(self.integers.iter().copied()).map(|integer| integer.to_string());
        self.texts
            .iter()
            .cloned()
            .chain(integers)
            .take(svm_infer::format::MAX_CLASSES + 1)
            .collect()
    }

    /// The values, if they are real, in the file, and one for all features or one for each.
    pub fn row(&self) -> Option<Vec<f64>> {
        let (&length, outer) = self.dimensions.split_last().unwrap_or((&1, &[]));
        if !(1..=svm_infer::format::MAX_FEATURES as i64).contains(&length)
            || outer.iter().any(|&size| size != 1)
        {
            return None;
        }
        let values: Vec<f64> = match self.data_type {
            data_type::FLOAT => {
                let raw = self.raw.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
                raw.chain(self.floats.iter().copied()).map(f64::from).collect()
            }
            data_type::DOUBLE => {
                let raw = self.raw.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes));
                raw.chain(self.doubles.iter().copied()).collect()
            }
            _ => return None,
        };
        (values.len() as i64 == length).then_some(values)
    }
}
