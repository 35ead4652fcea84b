//! Where features go, and the sums that are kept of a window's earlier hops.

#[repr(C)]
pub(crate) struct Slots<'a> {
    /// Hops in a window before its last; 0 if windows are computed whole.
    pub past: u8,
    /// The features that were put, and the numbers of `history` that were visited.
    pub filled: u16,
    pub visited: usize,
    pub features: &'a mut [i32],
    /// For each sum in the order that they are made, its value in each earlier hop, the newest first.
    pub history: &'a mut [i32],
}

impl Slots<'_> {
    #[cfg_attr(isa = "dsp", inline(always))]
    #[cfg_attr(not(isa = "dsp"), inline(never))]
    pub fn put(&mut self, value: i32) {
        self.put_inline(value);
    }

    /// As [`put`](Self::put), for a loop that cannot afford the call.
    #[inline(always)]
    fn put_inline(&mut self, value: i32) {
        if let Some(slot) = self.features.get_mut(usize::from(self.filled)) {
            *slot = value;
            self.filled += 1;
        }
    }

    /// Keeps the newest hop's value, and returns it combined with those of the earlier hops.
    #[inline(always)]
    fn fold(&mut self, mut value: i32, combine: impl Fn(i32, i32) -> i32) -> i32 {
        let (start, mut whole) = (self.visited, value);
        self.visited += usize::from(self.past);
        for kept in self.history.get_mut(start..self.visited).unwrap_or_default() {
            value = core::mem::replace(kept, value);
            whole = combine(whole, value);
        }
        whole
    }

    /// The window's sum, given the newest hop's.
    #[inline(always)]
    pub fn sum(&mut self, value: i32) -> i32 {
        // Where the sums themselves are quick, the call would show.
        if cfg!(isa = "dsp") && self.past == 0 { value } else { self.sum_of_hops(value) }
    }

    #[inline(never)]
    fn sum_of_hops(&mut self, value: i32) -> i32 {
        self.fold(value, |a, b| a + b)
    }

    /// The window's greatest value, given the newest hop's.
    #[inline(always)]
    pub fn most(&mut self, value: i32) -> i32 {
        if cfg!(isa = "dsp") && self.past == 0 { value } else { self.most_of_hops(value) }
    }

    #[inline(never)]
    fn most_of_hops(&mut self, value: i32) -> i32 {
        self.fold(value, i32::max)
    }

    /// Puts the sum over the window's hops.
    #[inline(always)]
    pub fn put_sum(&mut self, value: i32) {
        let sum = if self.past == 0 { value } else { self.sum(value) };
        self.put_inline(sum);
    }
}
