//! Reads Platt's sigmoid from the nodes that skl2onnx writes for a `CalibratedClassifierCV` of
//! two classes. With s the SVM's score for the first class, they compute
//! p = 1 / (1 + exp(a · −s + b)), and choose the greater of 1 − p and p.

use super::proto::{Graph, Node, Tensor};

/// A and B of P(first class) = 1 / (1 + exp(A · s + B)); `None` if the nodes do anything else.
pub fn sigmoid(graph: &Graph) -> Option<(f64, f64)> {
    let mut choices = graph.nodes.iter().filter(|node| node.operator == "ArgMax");
    let (Some(choice), None) = (choices.next(), choices.next()) else { return None };
    let is_one = |name: &String| graph.number(name) == Some(1.0);

    // The mean over an ensemble of one.
    let [sum, count] = graph.inputs_of(choice.inputs.first()?, "Div")?;
    let [both] = graph.inputs_of(sum, "Sum")?;
    let [first, second] = graph.inputs_of(both, "Concat")?;
    let [whole, taken] = graph.inputs_of(first, "Sub")?;

    let [numerator, denominator] = graph.inputs_of(second, "Div")?;
    let [addend, exponential] = graph.inputs_of(denominator, "Add")?;
    let [exponent] = graph.inputs_of(exponential, "Exp")?;
    let [product, offset] = graph.inputs_of(exponent, "Add")?;
    let [slope, score] = graph.inputs_of(product, "Mul")?;

    let [negated, column] = graph.inputs_of(score, "ArrayFeatureExtractor")?;
    let [cast, sign] = graph.inputs_of(negated, "Mul")?;
    let [scores] = graph.inputs_of(cast, "Cast")?;
    graph.source(scores, "SVMClassifier")?;

    let is_as_expected = [count, whole, numerator, addend].into_iter().all(is_one)
        && taken == second
        && graph.number(sign) == Some(-1.0)
        && graph.constant(column)?.labels() == ["1"];
    is_as_expected.then_some((graph.number(slope)?, -graph.number(offset)?))
}

impl Graph {
    /// The node that gives this value, if it has this operator.
    fn source(&self, value: &str, operator: &str) -> Option<&Node> {
        let node = self.nodes.iter().find(|node| node.outputs.iter().any(|output| output == value));
        node.filter(|node| node.operator == operator)
    }

    fn inputs_of<const N: usize>(&self, value: &str, operator: &str) -> Option<&[String; N]> {
        self.source(value, operator)?.inputs.as_slice().try_into().ok()
    }

    fn constant(&self, name: &str) -> Option<&Tensor> {
        self.initializers.iter().find(|tensor| tensor.name == name)
    }

    fn number(&self, name: &str) -> Option<f64> {
        match self.constant(name)?.row()?[..] {
            [number] if number.is_finite() => Some(number),
            _ => None,
        }
    }
}
