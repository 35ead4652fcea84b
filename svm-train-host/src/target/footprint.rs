//! A model's whole flash and RAM, as a C program links it, without building anything.

use super::Core;
use super::sizes::{CODE, STACK};
use crate::model::DeviceModel;
use svm_infer::format::tag;
use svm_infer::link::Id;

/// `microsvm_model_t`, `microsvm_stream_t`, `microsvm_result_t` and `microsvm_learner_t`. A test holds them to the header.
const HANDLES: [usize; 4] = [4 * 38, 4 * 79, 40, 4 * 11];
/// The flash of the firmware's own few calls, for a table and for a stream, and the stack of their frame.
const CALLER_FLASH: [usize; 2] = [160, 240];
/// And of its calls to a learner.
const LEARNER_CALLER_FLASH: usize = 100;
const CALLER_STACK: usize = 32;
/// Another compiler's code may be this part larger.
const MARGIN: usize = 64;

/// The most that a model takes of a device, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Footprint {
    /// The model, the code that it uses, and the calls to that. An adaptable model uses a learner.
    pub flash: usize,
    /// The buffer, the handles, a result, the stack and any learner's memory.
    pub ram: usize,
    /// The flash that calling the self-test adds.
    pub self_test: usize,
}

/// What makes the linker keep some of the library: a stage, or some functions that firmware calls.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Root {
    Stage(Id),
    Call(Call),
}

/// The functions of a kind of program.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    Table,
    ShortTable,
    Stream,
    WideStream,
    Confidence,
    TableTest,
    StreamTest,
    Learning,
}

impl Root {
    /// In the order of their bits.
    pub fn all() -> impl Iterator<Item = Self> {
        use Call::*;
        let calls =
            [Table, ShortTable, Stream, WideStream, Confidence, TableTest, StreamTest, Learning];
        let calls = calls.into_iter().map(Self::Call);
        calls.chain(Id::ALL.iter().map(|own| Self::Stage(own.0)))
    }

    /// Its symbols.
    pub fn symbols(self) -> Vec<String> {
        let names = match self {
            Self::Stage(id) => return vec![run_symbol(id)],
            Self::Call(Call::Table) => "predict_f32",
            Self::Call(Call::ShortTable) => "predict_i16",
            Self::Call(Call::Stream) => "stream_open stream_push_i16 stream_classify",
            Self::Call(Call::WideStream) => "stream_open stream_push_i32 stream_classify",
            Self::Call(Call::Confidence) => "confidence",
            Self::Call(Call::TableTest) => "test_predictions",
            Self::Call(Call::StreamTest) => "test_predictions test_features",
            Self::Call(Call::Learning) => {
                "learner_open learn learner_blend learner_state learner_restore"
            }
        };
        names
            .split(' ')
            .chain(["load_image", "class_name"])
            .map(|name| format!("microsvm_{name}"))
            .collect()
    }
}

/// The symbol of a stage without its check.
pub(crate) fn run_symbol(id: Id) -> String {
    format!("microsvm_run_{id:?}")
}

impl DeviceModel {
    /// Whether firmware gives it `i32` samples: those on a level that 16 bits do not reach.
    pub(crate) fn has_wide_samples(&self) -> bool {
        self.layout.iter().flat_map(|layout| &layout.channels).any(|channel| channel.zero != 0)
    }

    /// Whether it was trained to learn on the device, and `adapt` has not done that for it.
    #[doc(hidden)]
    pub fn needs_learner(&self) -> bool {
        self.space.is_some_and(|space| space.handicap != 0) && self.part(tag::LEARNED).is_empty()
    }

    /// The bits of the [`Root`]s of a program that runs this model, and perhaps its self-test.
    #[doc(hidden)]
    pub fn roots(&self, tests: bool) -> u128 {
        let (call, test) = match (&self.layout, self.shape.folded) {
            (None, false) => (Call::Table, Call::TableTest),
            (None, true) => (Call::ShortTable, Call::TableTest),
            _ if self.has_wide_samples() => (Call::WideStream, Call::StreamTest),
            _ => (Call::Stream, Call::StreamTest),
        };
        let stages = self.stages();
        let is_used = |root: &Root| match *root {
            Root::Stage(Id::Stated) => false,
            // It runs nothing, and stands for the stack that a direct prediction does not need.
            Root::Stage(Id::Folded) => call == Call::ShortTable && !self.is_direct(),
            Root::Stage(id) => stages.has(id),
            Root::Call(Call::Confidence) => self.shape.sharpness != 0,
            Root::Call(Call::Learning) => self.needs_learner(),
            Root::Call(own) => own == call || (tests && own == test),
        };
        Root::all().enumerate().filter(|own| is_used(&own.1)).map(|own| 1 << own.0).sum()
    }

    /// The flash of a program with this much of the library.
    pub(crate) fn flash_with(&self, code: usize) -> usize {
        let table = 4 * svm_infer::image::LENGTHS[usize::from(self.layout.is_some())];
        let caller = CALLER_FLASH[usize::from(self.layout.is_some())]
            + 4 * self.layout.iter().flat_map(|own| &own.channels).count();
        self.bytes().len()
            + code
            + table
            + caller
            + usize::from(self.needs_learner()) * LEARNER_CALLER_FLASH
    }

    /// The RAM of a program whose calls take this much stack.
    pub(crate) fn ram_with(&self, stack: usize) -> usize {
        let [model, stream, result, learner] = HANDLES;
        let learner = self
            .needs_learner()
            .then(|| self.learner_bytes(0))
            .flatten()
            .map_or(0, |bytes| learner + bytes.next_multiple_of(4));
        let handles = model + result + if self.layout.is_some() { stream } else { 0 };
        self.memory_bytes.next_multiple_of(4) + handles + learner + CALLER_STACK + stack
    }

    /// Its whole flash and RAM on a core: bounds that the tests hold to within a tenth.
    pub fn footprint(&self, core: Core) -> Footprint {
        let float = usize::from(self.shape.float);
        let code = |roots: u128| -> usize {
            let kept = CODE[float].iter().filter(|own| own.0 & roots != 0);
            let bytes: usize = kept.map(|own| usize::from(own.1[core as usize])).sum();
            bytes + bytes / MARGIN
        };
        let (roots, kind) = (self.roots(false), 2 * float + usize::from(self.layout.is_some()));
        let stacks = STACK[kind].iter().filter(|own| own.0 & roots != 0);
        let stack = stacks.map(|own| own.1[core as usize]).max().unwrap_or(0);
        // Its known rows, their scores, the channels' scales and the function itself.
        let known = 8 * (self.width + self.shape.outputs().min(8)) + 4 * self.inputs() + 120;
        Footprint {
            flash: self.flash_with(code(roots)),
            ram: self.ram_with(stack.into()),
            self_test: code(self.roots(true)) - code(roots) + known,
        }
    }

    /// The most RAM that this model takes on any core.
    pub fn ram_bytes(&self) -> usize {
        Core::ALL.map(|core| self.footprint(core).ram).into_iter().max().unwrap_or(0)
    }
}
