//! Instructions a prediction, beside CMSIS-DSP in the same QEMU. Ours include scaling the input
//! and checking it against the training data; the peer's do not.

use crate::cmsis::Peer;
use crate::harness::{Bench, geometric_mean, heading, number};
use crate::sets;
use anyhow::{Result, ensure};
use microsvm_tests::zoo::given;
use microsvm_tests::{data, golden};
use svm_train_host::emulate::{Build, Core, Emulation, Emulator};
use svm_train_host::read::{self, ReadOptions};
use svm_train_host::{
    DeviceModel, Examples, Kernel, KernelKind, Machine, Options, Precision, Trainer,
};

const SETS: [&str; 4] = ["svmguide1", "phoneme", "magic", "spambase"];
const ROWS: usize = 30;

/// One solution in both precisions, and its test rows.
struct Case {
    machine: Machine,
    fixed: DeviceModel,
    float: DeviceModel,
    test: Examples,
}

impl Case {
    fn new(options: Options, train: &Examples, test: Examples) -> Result<Self> {
        let trained = Trainer::new(options)?.train(train)?;
        let float = Trainer::new(Options { precision: Precision::Float, ..Options::default() })?
            .convert(&trained.fit.machine, Some(train))?
            .device;
        Ok(Self { machine: trained.fit.machine, fixed: trained.model.device, float, test })
    }

    fn of_set(bench: &Bench, set: &str, kernel: KernelKind) -> Result<Self> {
        let load = |split| {
            Examples::from_table(read::read(
                &[bench.file(set, split)],
                &ReadOptions { row_kind: read::RowKind::Table, ..ReadOptions::default() },
            )?)
        };
        Self::new(
            given(kernel, sets::named(set).cost, sets::named(set).gamma),
            &load("train")?,
            load("test")?,
        )
    }

    fn ours(&self, model: &DeviceModel, build: Build) -> Result<Emulation> {
        let run = Emulator { build, most_rows: ROWS, ..Emulator::new(build.core) }
            .run_rows(model, self.test.rows())?;
        ensure!(run.mismatches == 0, "a mismatch on {}", build.core);
        Ok(run)
    }

    /// The peer's instructions, after checking that it gives the same classes.
    fn theirs(&self, peer: &Peer<'_>) -> Result<f64> {
        let rows = self.test.rows().len().min(ROWS);
        let (outcome, ours) = (
            peer.run(&self.machine, self.test.rows(), rows, false)?,
            self.float.predict(self.test.rows())?.classes,
        );
        ensure!(
            outcome.classes.iter().zip(ours).filter(|pair| *pair.0 == pair.1).count() + 1 >= rows,
            "CMSIS-DSP gives other classes"
        );
        Ok(outcome.instructions)
    }

    fn vectors(&self) -> f64 {
        self.machine.vectors.len().max(1) as f64
    }
}

pub fn run(bench: &Bench, without: &[String], cores: &[Core]) -> Result<()> {
    type Part<'a> = &'a dyn Fn(&Bench) -> Result<()>;
    let parts: [(&str, Part<'_>); 4] = [
        ("rbf", &|bench| rbf(bench, cores)),
        ("kernels", &kernels),
        ("linear", &integer_linear),
        ("pipeline", &crate::pipeline::run),
    ];
    parts
        .iter()
        .filter(|part| !without.iter().any(|name| name == part.0))
        .try_for_each(|part| part.1(bench))
}

/// A linear model of `i16` inputs with no novelty check, which does what the peer's does.
fn integer_linear(bench: &Bench) -> Result<()> {
    const WIDTHS: [usize; 9] = [4, 8, 9, 10, 11, 12, 16, 64, 256];
    heading(
        "Linear on integers: instructions by features, ours / CMSIS-DSP's",
        &format!("Core | {}", WIDTHS.map(|width| width.to_string()).join(" | ")),
    );
    for core in [Core::M0, Core::M4f, Core::M55] {
        let (peer, mut cells) = (Peer::build(bench, core)?, String::new());
        for width in WIDTHS {
            let counts =
                |seed: u64| data::Table::blobs(200, width, 2, seed).classes().in_counts(&[500.0]);
            let options = Options { reject: 0.0, ..given(KernelKind::Linear, 1.0, 1.0) };
            let case = Case::new(options, &counts(1)?, counts(2)?)?;
            // The peer's timer ticks every 40 instructions, so its mean needs many rows.
            let theirs = peer.run(&case.machine, case.test.rows(), 200, false)?.instructions;
            cells += &format!(
                " {:.0} / {theirs:.0} |",
                case.ours(&case.fixed, Build::new(core))?.instructions_mean
            );
        }
        println!("| {core} |{cells}");
    }
    Ok(())
}

fn cases(bench: &Bench, kernel: KernelKind) -> Result<Vec<Case>> {
    SETS.iter().map(|set| Case::of_set(bench, set, kernel)).collect()
}

fn peers<'a>(bench: &'a Bench, cores: &[Core]) -> Result<Vec<(Core, Peer<'a>)>> {
    cores.iter().map(|&core| Ok((core, Peer::build(bench, core)?))).collect()
}

fn rbf(bench: &Bench, cores: &[Core]) -> Result<()> {
    let (peers, rbf) = (peers(bench, cores)?, cases(bench, KernelKind::Rbf)?);
    heading(
        "RBF: instructions a support vector, ours / CMSIS-DSP's",
        &format!(
            "Core | {} | Fixed, mean ratio | Worst | At opt-level 3 | f32, mean ratio",
            SETS.join(" | ")
        ),
    );
    for (core, peer) in &peers {
        let (mut cells, mut ratios) = (String::new(), [const { Vec::new() }; 3]);
        for case in &rbf {
            let (theirs, build) = (case.theirs(peer)?, Build::new(*core));
            let runs = [
                case.ours(&case.fixed, build)?,
                case.ours(&case.fixed, Build { for_speed: true, ..build })?,
                case.ours(&case.float, build)?,
            ];
            cells += &format!(
                "{:.1} / {:.0} | ",
                runs[0].instructions_mean / case.vectors(),
                theirs / case.vectors()
            );
            ratios
                .iter_mut()
                .zip(runs)
                .for_each(|(ratios, run)| ratios.push(theirs / run.instructions_mean));
        }
        let [fixed, fast, float] = ratios.each_ref().map(|ratios| geometric_mean(ratios));
        println!(
            "| {core} | {cells}{fixed:.2} | {:.2} | {fast:.2} | {float:.2} |",
            ratios[0].iter().copied().fold(f64::MAX, f64::min)
        );
    }
    Ok(())
}

fn kernels(bench: &Bench) -> Result<()> {
    let (peers, rbf) = (peers(bench, &Core::ALL)?, cases(bench, KernelKind::Rbf)?);
    heading("Other kernels in fixed point: mean ratio (worst)", "Kernel | m0 | m3 | m4f | m55");
    for kernel in [KernelKind::Polynomial, KernelKind::Sigmoid, KernelKind::Linear] {
        let (cases, mut cells) = (cases(bench, kernel)?, String::new());
        for (core, peer) in [0, 1, 2, 5].map(|index| &peers[index]) {
            let ratios = cases
                .iter()
                .map(|case| {
                    Ok(case.theirs(peer)?
                        / case.ours(&case.fixed, Build::new(*core))?.instructions_mean)
                })
                .collect::<Result<Vec<_>>>()?;
            cells += &format!(
                " {:.2} ({:.2}) |",
                geometric_mean(&ratios),
                ratios.iter().copied().fold(f64::MAX, f64::min)
            );
        }
        println!("| {} |{cells}", Kernel::name(kernel));
    }
    half_precision(&peers[5].1, &rbf)?;
    budgets(bench, &peers, &rbf)?;
    widths(&peers)?;
    mathematics(&rbf[1], &Case::of_set(bench, SETS[1], KernelKind::Sigmoid)?)?;
    kinds();
    Ok(())
}

fn half_precision(peer: &Peer<'_>, cases: &[Case]) -> Result<()> {
    heading(
        "CMSIS-DSP's f16 on m55, on 500 test rows",
        "Set | Its instructions a vector | It agrees with f32, % | Our fixed point agrees, %",
    );
    for (set, case) in SETS.iter().zip(cases) {
        let (outcome, exact) = (
            peer.run(&case.machine, case.test.rows(), 500, true)?,
            case.float.predict(case.test.rows())?.classes,
        );
        let agreement = |classes: &[usize]| {
            classes.iter().zip(&exact).take(500).filter(|pair| pair.0 == pair.1).count() as f64
                / 5.0
        };
        println!(
            "| {set} | {:.1} | {:.1} | {:.1} |",
            outcome.instructions / case.vectors(),
            agreement(&outcome.classes),
            agreement(&case.fixed.predict(case.test.rows())?.classes)
        );
    }
    Ok(())
}

fn budgets(bench: &Bench, peers: &[(Core, Peer<'_>)], cases: &[Case]) -> Result<()> {
    heading(
        "Budgeted models against CMSIS-DSP on the full one",
        "Set | Budget | Test % (median of three seeds) | Reference % | m0: instructions, ratio | m4f: instructions, ratio",
    );
    for (index, budget) in [(2, "--budget 1KiB"), (3, "--budget 740")] {
        let table = sets::named(SETS[index]);
        let (accuracy, mut cells) = (
            crate::budget::over_seeds(
                bench,
                table.name,
                &format!("{} {budget}", table.flags("rbf")),
            )?
            .0,
            String::new(),
        );
        for (core, peer) in [&peers[0], &peers[2]] {
            let ours = number(
                &bench.test(&format!("emulate --rows 200 --core {core}"), table.name)?["instructions_mean"],
            );
            cells += &format!(" {ours:.0}, {:.0} |", cases[index].theirs(peer)? / ours);
        }
        println!("| {} | `{budget}` | {accuracy:.2} | {} |{cells}", table.name, table.reference);
    }
    Ok(())
}

fn widths(peers: &[(Core, Peer<'_>)]) -> Result<()> {
    const WIDTHS: [usize; 14] = [1, 2, 3, 4, 7, 8, 9, 16, 33, 64, 127, 256, 511, 512];
    heading(
        "RBF in fixed point on made-up data: ratio by features",
        &format!("Core | {}", WIDTHS.map(|width| width.to_string()).join(" | ")),
    );
    let case = |&width: &usize| {
        let mut table = data::Table::blobs(700, width, 2, 1);
        // Some wrong labels keep the support vectors many.
        table.labels[..200].rotate_left(1);
        Case::new(
            given(KernelKind::Rbf, 10.0, 1.0 / width as f64),
            &table.classes(),
            data::Table::blobs(4, width, 2, 2).unlabelled(),
        )
    };
    let cases = WIDTHS.iter().map(case).collect::<Result<Vec<_>>>()?;
    for (core, peer) in [0, 1, 2, 5].map(|index| &peers[index]) {
        let ratios = cases.iter().map(|case| {
            Ok(format!(
                "{:.1}",
                case.theirs(peer)? / case.ours(&case.fixed, Build::new(*core))?.instructions_mean
            ))
        });
        println!("| {core} | {} |", ratios.collect::<Result<Vec<_>>>()?.join(" | "));
    }
    Ok(())
}

fn mathematics(rbf: &Case, sigmoid: &Case) -> Result<()> {
    heading(
        "f32 on phoneme",
        "Kernel | Core | Mathematics | Code bytes | Instructions a vector | Worst score error",
    );
    for (case, core, micromath) in [rbf, sigmoid].into_iter().flat_map(|case| {
        [Core::M0, Core::M4f]
            .into_iter()
            .flat_map(move |core| [(case, core, false), (case, core, true)])
    }) {
        let run = Emulator {
            build: Build { micromath, ..Build::new(core) },
            most_rows: ROWS,
            ..Emulator::new(Core::M0)
        }
        .run_rows(&case.float, case.test.rows())?;
        let (kernel, library) = (
            Kernel::name(case.machine.kernel.kind),
            if micromath { "micromath" } else { "default" },
        );
        println!(
            "| {kernel} | {core} | {library} | {} | {:.0} | {:.1e} |",
            run.code_bytes,
            run.instructions_mean / case.vectors(),
            run.max_score_error
        );
    }
    Ok(())
}

fn kinds() {
    heading(
        "Other kinds of model, on made-up data: instructions a prediction",
        "Model | Features | Classes | Vectors | Bytes | m0 | m4f | m55 | Loading, m0 | Code, m0 | Stack, m0",
    );
    for specimen in golden::specimens().iter().filter(|specimen| !specimen.model.shape.float) {
        let [m0, m4f, m55] =
            [Core::M0, Core::M4f, Core::M55].map(|core| specimen.emulate(Emulator::new(core)));
        let (shape, bytes) = (&specimen.model.shape, specimen.model.bytes().len());
        print!(
            "| {} | {} | {} | {} | {bytes} ",
            specimen.name, shape.features, shape.classes, shape.vectors
        );
        println!(
            "| {:.0} | {:.0} | {:.0} | {} | {} | {} |",
            m0.instructions_mean,
            m4f.instructions_mean,
            m55.instructions_mean,
            m0.load_instructions,
            m0.code_bytes,
            m0.stack_bytes
        );
    }
}
