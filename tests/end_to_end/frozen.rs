//! Models saved by a release open whole, and give the outputs that were saved with them.

use crate::support::{Folder, succeeded};
use microsvm_tests::golden;
use svm_train_host::SavedModel;

#[test]
fn a_bare_section_and_an_unknown_optional_part_change_no_output() {
    let (folder, path) = (Folder::with(&[]), golden::path("rbf-wide"));
    let bare = SavedModel::open(&path).unwrap().device.bytes().to_vec();
    let mut longer = [&bare[..bare.len() - 4], &[200, 2, 7, 7]].concat();
    longer[8..12].copy_from_slice(&(bare.len() as u32 + 4).to_le_bytes());
    longer.extend(svm_infer::format::checksum(&longer).to_le_bytes());
    for bytes in [bare, longer] {
        folder.write("m.bin", bytes);
        let mut predict = folder.command("predict --scores m.bin");
        let found = succeeded(predict.arg(path.with_extension("inputs.csv")).output().unwrap()).0;
        assert_eq!(
            golden::answers(&found),
            std::fs::read_to_string(path.with_extension("expected.csv")).unwrap()
        );
    }
}

#[test]
fn every_golden_model_gives_its_saved_outputs() {
    let files = std::fs::read_dir(golden::path("any").parent().unwrap()).unwrap();
    let models: Vec<_> = files
        .map(|file| file.unwrap().path())
        .filter(|path| path.extension().is_some_and(|ending| ending == "svm"))
        .collect();
    assert_eq!(models.len(), golden::kinds().len());
    let folder = Folder::with(&[]);
    for path in models {
        let model = SavedModel::open(&path).unwrap();
        let keeps_exact = !model.notes.as_ref().unwrap().distilled
            && model.device.curves().is_none()
            && !model.device.has_learned();
        assert_eq!(model.exact.is_some(), keeps_exact, "{path:?}");
        assert!(model.to_bytes() == std::fs::read(&path).unwrap(), "{path:?} lost something");

        let mut predict = folder.command("predict --scores");
        let found =
            succeeded(predict.args([&path, &path.with_extension("inputs.csv")]).output().unwrap())
                .0;
        let found = golden::answers(&found);
        let expected = std::fs::read_to_string(path.with_extension("expected.csv")).unwrap();
        let agree =
            |(found, expected): (&str, &str)| match (found.parse::<f64>(), expected.parse::<f64>())
            {
                // Only fixed point is promised to the bit.
                (Ok(a), Ok(b)) if model.device.shape.float => {
                    (a - b).abs() <= 1e-4 * b.abs().max(1.0)
                }
                _ => found == expected,
            };
        let [found_cells, cells] = [&found, &expected].map(|text| text.split([',', '\n']));
        assert!(
            expected.lines().count() > 12
                && found_cells.clone().count() == cells.clone().count()
                && found_cells.zip(cells).all(agree),
            "{path:?}:\n{found}"
        );
    }
}
