//! A majority vote over recent windows.

use crate::memory::split;

const LONGEST: usize = 15;

/// It holds its own vote, so that firmware without smoothing links none.
#[derive(Clone, Copy)]
pub(super) struct Smoothing {
    vote: fn(&mut Smoothing, u8) -> u8,
    /// The classes before the current one, newest first.
    past: [u8; LONGEST - 1],
    count: u8,
    kept: u8,
}

impl Smoothing {
    pub fn over(windows: usize) -> Option<Self> {
        let kept = windows.checked_sub(1).filter(|&kept| kept < LONGEST)? as u8;
        Some(Self { vote, past: [0; _], count: 0, kept })
    }

    pub fn clear(&mut self) {
        self.count = 0;
    }

    /// Adds a class and returns the commonest; of tied classes, the latest.
    #[inline(always)]
    pub fn vote(&mut self, class: u8) -> u8 {
        (self.vote)(self, class)
    }
}

fn vote(smoothing: &mut Smoothing, class: u8) -> u8 {
    let past = split(&smoothing.past, smoothing.count.into()).0;
    let mut best = (0, class);
    for &candidate in [class].iter().chain(past) {
        let votes = past.iter().filter(|&&other| other == candidate).count();
        if votes + usize::from(class == candidate) > best.0 {
            best = (votes + usize::from(class == candidate), candidate);
        }
    }
    smoothing.past.iter_mut().fold(class, |newer, slot| core::mem::replace(slot, newer));
    smoothing.count = smoothing.kept.min(smoothing.count + 1);
    best.1
}
