//! The C library's events and learning.

use super::{
    Answer, BAD_ARGUMENT, Failure, Handle, Loaded, WORD, array, array_mut, readiness, status,
};
use core::mem::MaybeUninit;
use svm_infer::{Change, Error, Event, Events};

type Learner = svm_infer::Learner<'static>;

// The sizes in the header.
const _: () = assert!(size_of::<Handle<Learner>>() <= WORD * 11);
const _: () = assert!(size_of::<Handle<Events>>() <= 8 * 10);

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_events_open(
    events: Option<&mut Handle<Events>>,
    model: Option<&Handle<Loaded>>,
) -> i32 {
    Handle::open(events, |room| {
        room.write(Events::new(&Handle::get(model)?.model)?);
        Ok(())
    })
}

/// 1 if there is an event, which is then written.
#[inline(always)]
fn report(
    event: Option<&mut MaybeUninit<Event>>,
    find: impl FnOnce() -> Result<Option<Event>, Failure>,
) -> i32 {
    readiness(
        event.ok_or(BAD_ARGUMENT).and_then(|room| Ok(find()?.map(|own| room.write(own)).is_some())),
    )
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_events_push(
    events: Option<&mut Handle<Events>>,
    answer: Option<&MaybeUninit<Answer>>,
    now: u64,
    ended: Option<&mut MaybeUninit<Event>>,
) -> i32 {
    report(ended, || {
        Ok(Handle::get_mut(events)?.push(Answer::prediction(answer).ok_or(BAD_ARGUMENT)?, now))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_events_current(
    events: Option<&Handle<Events>>,
    current: Option<&mut MaybeUninit<Event>>,
) -> i32 {
    report(current, || Ok(Handle::get(events)?.current()))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_events_finish(
    events: Option<&mut Handle<Events>>,
    ended: Option<&mut MaybeUninit<Event>>,
) -> i32 {
    report(ended, || Ok(Handle::get_mut(events)?.finish()))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_learner_bytes(model: Option<&Handle<Loaded>>, spare: usize) -> usize {
    Handle::get(model).map_or(0, |own| Learner::memory_bytes(&own.model, spare).unwrap_or(0))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_learner_open(
    learner: Option<&mut Handle<Learner>>,
    model: Option<&Handle<Loaded>>,
    buffer: *mut u8,
    buffer_bytes: usize,
) -> i32 {
    Handle::open(learner, |room| {
        // SAFETY: the header's contract.
        room.write(Learner::new(&Handle::get(model)?.model, unsafe {
            array_mut(buffer, buffer_bytes)
        }?)?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_learn(
    learner: Option<&mut Handle<Learner>>,
    answer: Option<&MaybeUninit<Answer>>,
    class: usize,
) -> i32 {
    status(|| {
        Ok(Handle::get_mut(learner)?
            .learn(Answer::prediction(answer).ok_or(BAD_ARGUMENT)?, class)?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_learner_blend(
    learner: Option<&Handle<Learner>>,
    answer: Option<&mut MaybeUninit<Answer>>,
) -> i32 {
    status(|| {
        let mut prediction = *Answer::prediction(answer.as_deref()).ok_or(BAD_ARGUMENT)?;
        Handle::get(learner)?.blend(&mut prediction)?;
        Answer::fill(answer, || Ok(prediction));
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_learner_examples(
    learner: Option<&Handle<Learner>>,
    class: usize,
) -> usize {
    Handle::get(learner).map_or(0, |own| own.examples(class))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_forget(learner: Option<&mut Handle<Learner>>, class: usize) -> i32 {
    status(|| Handle::get_mut(learner).map(|own| own.forget(class)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_forget_all(learner: Option<&mut Handle<Learner>>) -> i32 {
    status(|| Handle::get_mut(learner).map(Learner::forget_all))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_learner_state(
    learner: Option<&mut Handle<Learner>>,
    length: Option<&mut usize>,
) -> *const u8 {
    let state = Handle::get_mut(learner).map_or(&[][..], Learner::state);
    length.into_iter().for_each(|length| *length = state.len());
    state.as_ptr()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_learner_restore(
    learner: Option<&mut Handle<Learner>>,
    saved: *const u8,
    length: usize,
) -> i32 {
    status(|| {
        let learner = Handle::get_mut(learner)?;
        // Restoring clears the learner's own memory first, so the bytes cannot be there.
        let own = learner.state().as_ptr_range();
        if saved < own.end && saved.wrapping_add(length) > own.start {
            return Err(Error::BadState.into());
        }
        // SAFETY: the header's contract.
        Ok(learner.restore(unsafe { array(saved, length) }?)?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn microsvm_why(
    answer: Option<&MaybeUninit<Answer>>,
    learner: Option<&Handle<Learner>>,
    changes: *mut Change,
    room: usize,
) -> usize {
    // SAFETY: the header's contract.
    let room = unsafe { array_mut(changes, room) }.unwrap_or_default();
    match (Answer::prediction(answer), Handle::get(learner)) {
        (Some(prediction), Ok(learner)) => learner.why(prediction, room).len(),
        (Some(prediction), _) => prediction.why(room).len(),
        (None, _) => 0,
    }
}
