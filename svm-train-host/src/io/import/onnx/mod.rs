//! Reads ONNX as skl2onnx writes it: a scaler or none, one estimator, and nodes that present
//! its results.

mod attributes;
mod calibration;
mod estimator;
mod inventory;
mod proto;
mod walk;

use super::draft::Draft;
use super::fault::Fault;
use crate::diagnostics::Message;
use prost::Message as _;

/// Writers put fields in order, and the first is `ir_version`. No text starts with its key.
pub fn recognises(bytes: &[u8]) -> bool {
    bytes.first() == Some(&0x08)
}

pub fn read(bytes: &[u8], notes: &mut Vec<Message>) -> Result<Draft, Fault> {
    inventory::check(bytes)?;
    let model = proto::Model::decode(bytes)
        .map_err(|cause| format!("the ONNX file is damaged or cut off ({cause})"))?;
    let graph = model.graph.ok_or("the ONNX file is cut off: it has no graph")?;
    Ok(walk::walk(&graph, notes)?)
}
