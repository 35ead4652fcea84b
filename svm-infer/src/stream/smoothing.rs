//! A majority vote over recent windows.

use heapless::Deque;

const LONGEST: usize = 15;

#[derive(Default)]
pub(super) struct Smoothing {
    /// The classes before the current one, newest first.
    past: Deque<u8, LONGEST>,
    kept: u8,
}

impl Smoothing {
    pub fn over(windows: usize) -> Option<Self> {
        (1..=LONGEST)
            .contains(&windows)
            .then(|| Self { past: Deque::new(), kept: windows as u8 - 1 })
    }

    pub fn clear(&mut self) {
        self.past.clear();
    }

    /// Adds a class and returns the commonest; of tied classes, the latest.
    pub fn vote(&mut self, class: u8) -> u8 {
        if self.kept == 0 {
            return class;
        }
        // Cannot fail: fewer than `LONGEST` are kept.
        let _ = self.past.push_front(class);
        let mut best = (0, class);
        for &candidate in &self.past {
            let votes = self.past.iter().filter(|&&other| other == candidate).count();
            if votes > best.0 {
                best = (votes, candidate);
            }
        }
        if self.past.len() > self.kept.into() {
            self.past.pop_back();
        }
        best.1
    }
}
