//! A node's attributes, by name. One that is absent is empty, or zero.

use super::proto::{Attribute, Node};
use crate::io::import::draft;
use crate::io::import::fault::quoted;

impl Node {
    fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    /// Refuses other attributes, since any may change what the node does.
    pub fn allow(&self, known: &[&str]) -> Result<(), String> {
        match self.attributes.iter().find(|attribute| !known.contains(&attribute.name.as_str())) {
            Some(other) => Err(format!("its attribute {} is not known", quoted(&other.name))),
            None => Ok(()),
        }
    }

    pub fn integer(&self, name: &str) -> i64 {
        self.attribute(name).map_or(0, |attribute| attribute.integer)
    }

    pub fn integers(&self, name: &str) -> &[i64] {
        self.attribute(name).map_or(&[], |attribute| &attribute.integers)
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.attribute(name).map(|attribute| String::from_utf8_lossy(&attribute.text).into())
    }

    /// All finite.
    pub fn numbers(&self, name: &str) -> Result<Vec<f64>, String> {
        let floats = self.attribute(name).map_or(&[][..], |attribute| &attribute.floats);
        draft::check_size(floats.len())?;
        match floats.iter().find(|float| !float.is_finite()) {
            Some(float) => Err(format!("{name} holds {float}")),
            None => Ok(floats.iter().copied().map(f64::from).collect()),
        }
    }

    /// As [`numbers`](Self::numbers), of which there must be `count`.
    pub fn exactly(&self, count: usize, name: &str) -> Result<Vec<f64>, String> {
        match self.numbers(name)? {
            numbers if numbers.len() == count => Ok(numbers),
            numbers => {
                Err(format!("{name} has {} values, where there should be {count}", numbers.len()))
            }
        }
    }

    /// The class labels: texts, or else the integers in the attribute of this name.
    pub fn labels(&self, integers: &str) -> Vec<String> {
        match self.attribute("classlabels_strings").filter(|labels| !labels.texts.is_empty()) {
            Some(attribute) => attribute.texts.clone(),
            None => self.integers(integers).iter().map(i64::to_string).collect(),
        }
    }
}
