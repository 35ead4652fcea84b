//! Uses the runtime as firmware does. The test runs this on the host too, and compares the text.

use core::fmt::Write;
use svm_infer::engine::{Fixed, Float};
use svm_infer::{Model, Sensor, include_model, self_test};

/// A line for each fixed-point model, then one for each score of an f32 model.
pub fn write(out: &mut dyn Write) {
    let mut memory = [0; 16 << 10];
    let inputs: [f32; 128] = core::array::from_fn(|index| (index * 7 % 11) as f32 / 8.0 - 0.5);
    for bytes in [
        include_model!("../../golden/v1/linear.svm"),
        include_model!("../../golden/v1/poly.svm"),
        include_model!("../../golden/v1/sigmoid.svm"),
        include_model!("../../golden/v1/rbf-wide.svm"),
        include_model!("../../golden/v1/rbf-words.svm"),
        include_model!("../../golden/v1/learned-projected.svm"),
    ] {
        let model = Model::from_bytes(bytes).unwrap();
        let prediction = model.predict(&inputs[..model.features()], &mut memory).unwrap();
        writeln!(out, "{} {:?}", prediction.label(), prediction.scores()).unwrap();
    }

    let model = Model::<Fixed>::load(include_model!("../../golden/v1/stream.svm")).unwrap();
    let recording = model.recording().unwrap();
    let sensor = Sensor {
        rate_hz: recording.windowing().rate_millihertz as f32 / 1000.0,
        counts_per_unit: &[4096.0; 32][..recording.channels().len()],
    };
    let checksum = self_test::feature_checksum(&model, sensor, &mut memory).unwrap();
    writeln!(out, "features {checksum}").unwrap();

    let model = Model::<Float>::load(include_model!("../../golden/v1/rbf-wide-f32.svm")).unwrap();
    for score in model.predict(&inputs[..model.features()], &mut memory).unwrap().scores() {
        writeln!(out, "{score}").unwrap();
    }
}
