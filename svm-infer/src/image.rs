//! A loaded model, as the words that a C compiler can put in flash.
//!
//! Checking a model and finding its parts take more code than running it. For a model that is built
//! into the firmware, `microsvm export` does both on the host, with the loader, and writes the result.

use crate::engine::Engine;
use crate::features::{Recording, Sizes};
use crate::format::load::Parts;
use crate::link::{Families, Id, STAGES, StageSet};
use crate::{Error, Model};

/// What a stream needs to know of a model's recordings.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Blueprint<'a> {
    pub(crate) recording: Recording<'a>,
    pub(crate) sizes: Sizes,
}

impl<'a> Blueprint<'a> {
    /// Checks a model's recordings, and works out their memory.
    #[inline(always)]
    pub fn of<E: Engine>(model: &Model<'a, E>) -> Result<Self, Error> {
        let blueprint = Self::new(Recording::of(&model.parts)?, model.families())?;
        if blueprint.sizes.features == model.features() {
            Ok(blueprint)
        } else {
            Err(Error::Malformed)
        }
    }

    #[inline(always)]
    pub(crate) fn new(recording: Recording<'a>, families: &Families) -> Result<Self, Error> {
        let mut sizes = Sizes::default();
        sizes.measure(&recording, families).map(|()| Self { recording, sizes })
    }

    /// The memory of a stream of this model.
    #[inline(always)]
    pub fn memory_bytes<E: Engine>(&self, model: &Model<'a, E>) -> usize {
        self.sizes.bytes(model.workspace_bytes())
    }
}

/// The words in the image of a table's model, and of a model of recordings.
pub const LENGTHS: [usize; 2] = {
    let model = size_of::<Model<'_, crate::engine::Linked<crate::engine::Fixed>>>()
        + size_of::<Families>()
        + size_of::<crate::engine::Direct<'_>>();
    [model / size_of::<usize>() + 1, (model + size_of::<Blueprint<'_>>()) / size_of::<usize>()]
};

/// A word of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    /// This number, or a null.
    Number(usize),
    /// The address of this byte of the model.
    Byte(usize),
    /// The address of this stage or family.
    Stage(Id),
    /// The address of this word of the image.
    Own(usize),
}

/// A model's image: it is its `Direct` form, a [`Model`] of a `Linked` engine, that model's families and a [`Blueprint`] or,
/// for a table, a null. `model` must have been loaded from `bytes`.
pub fn words<E: Engine>(
    model: &Model<'_, E>,
    bytes: &[u8],
    mut put: impl FnMut(Word),
) -> Result<(), Error> {
    let mut words = Words { start: bytes.as_ptr().addr(), put: &mut put };
    let direct = model.direct();
    words.slice(direct.weights);
    let bytes_of_direct = u16::from_le_bytes([direct.second_class, direct.score_bits as u8]);
    words.numbers([direct.bias as u32 as usize, bytes_of_direct.into()]);
    let Parts { shape, outputs, curved_inputs, room, names, guard, body, bulk } = model.parts;
    words.place(core::slice::from_ref(shape));
    words.numbers([
        outputs,
        curved_inputs,
        bytemuck::must_cast::<_, u32>(room) as usize,
        if shape.classes == 0 { 0 } else { names },
    ]);
    words.slice(guard);
    words.slice(body);
    bulk.iter().for_each(|array| words.slice(array));
    // These two only check.
    let runs = |id: &Id| !matches!(id, Id::Stated | Id::Folded);
    let stage = |id: Option<Id>| id.filter(runs).map_or(Word::Number(0), Word::Stage);
    model.steps.iter().for_each(|step| (words.put)(stage(step.map(|own| own.id))));
    (words.put)(Word::Own(LENGTHS[0] - 1 - crate::link::FAMILIES));
    let set = StageSet::of(bytes);
    Id::ALL.iter().skip(STAGES).for_each(|&(id, _)| (words.put)(stage(set.has(id).then_some(id))));

    let Blueprint { recording, sizes } = match Blueprint::of(model) {
        Err(Error::NotAStreamModel) => {
            words.numbers([0]);
            return Ok(());
        }
        blueprint => blueprint?,
    };
    let Recording { windowing, channels, hops, bank } = recording;
    words.place(core::slice::from_ref(windowing));
    words.slice(channels);
    words.numbers([bytemuck::must_cast::<_, u32>(hops) as usize]);
    words.slice(bank);
    words.numbers(bytemuck::must_cast::<_, [usize; Sizes::WORDS]>(sizes));
    Ok(())
}

struct Words<'a> {
    start: usize,
    put: &'a mut dyn FnMut(Word),
}

impl Words<'_> {
    fn numbers<const COUNT: usize>(&mut self, numbers: [usize; COUNT]) {
        numbers.into_iter().for_each(|number| (self.put)(Word::Number(number)));
    }

    /// An empty array needs only an address that is aligned.
    fn place<T>(&mut self, array: &[T]) {
        (self.put)(Word::Byte(if array.is_empty() {
            0
        } else {
            array.as_ptr().addr() - self.start
        }));
    }

    fn slice<T>(&mut self, array: &[T]) {
        self.place(array);
        self.numbers([array.len()]);
    }
}

// Rust does not promise that a slice is its address and then its length, so the build checks it.
#[allow(unsafe_code)]
const _: () = {
    #[repr(C)]
    struct Slice(*const u8, usize);
    // SAFETY: both are a pointer and a number. In the other order, this would not compile.
    assert!(unsafe { core::mem::transmute::<&[u8], Slice>(&[0; 5]) }.1 == 5);
};
