//! Counts a file's parts before it is decoded: two bytes of protobuf can ask for a whole node.

use prost::decode_length_delimiter as varint;

/// Enough for the nodes that skl2onnx adds to an SVC of 150 classes.
const MOST_PARTS: usize = 1 << 20;

#[derive(Clone, Copy)]
enum Part {
    Model,
    Graph,
    Node,
    Attribute,
    Tensor,
    /// Floats, which take no more room decoded.
    Bulk,
    Other,
}

impl Part {
    /// What the field of this number holds, as in [`proto`](super::proto).
    fn field(self, number: usize) -> Self {
        match (self, number) {
            (Self::Model, 7) => Self::Graph,
            (Self::Graph, 1) => Self::Node,
            (Self::Graph, 5) => Self::Tensor,
            (Self::Node, 5) => Self::Attribute,
            (Self::Attribute, 7) | (Self::Tensor, 4 | 9 | 10) => Self::Bulk,
            _ => Self::Other,
        }
    }
}

pub fn check(bytes: &[u8]) -> Result<(), String> {
    match count(Part::Model, bytes) {
        Some(..=MOST_PARTS) => Ok(()),
        Some(_) => Err(format!(
            "the ONNX graph has more than {MOST_PARTS} parts; for an SVC of very many classes, set decision_function_shape=\"ovo\""
        )),
        None => Err("the ONNX file is damaged or cut off".into()),
    }
}

/// `None` if the fields do not fill the bytes exactly. Stops early once past the limit.
fn count(part: Part, mut bytes: &[u8]) -> Option<usize> {
    match part {
        Part::Bulk => return Some(0),
        Part::Other => return Some(1 + bytes.len() / 16),
        _ => {}
    }
    let mut parts = 1;
    while !bytes.is_empty() && parts <= MOST_PARTS {
        let key = varint(&mut bytes).ok()?;
        let length = match key % 8 {
            0 => 1 + bytes.iter().position(|&byte| byte < 0x80)?,
            1 => 8,
            2 => varint(&mut bytes).ok()?,
            5 => 4,
            _ => return None,
        };
        parts += count(part.field(key / 8), bytes.split_off(..length)?)?;
    }
    Some(parts)
}
