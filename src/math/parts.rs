//! Shares an elementwise loop among threads.

/// The values that take much longer than handing them to another thread.
const WORTH_A_THREAD: usize = 1 << 15;

/// Slices to change. The `others` are as long as the `values`, or empty.
pub struct Part<'a, T, const N: usize> {
    /// Where it starts in the whole.
    pub offset: usize,
    pub values: &'a mut [T],
    pub others: [&'a mut [T]; N],
}

impl<'a, T: Send, const N: usize> Part<'a, T, N> {
    #[inline(always)]
    pub fn whole(values: &'a mut [T], others: [&'a mut [T]; N]) -> Self {
        Self { offset: 0, values, others }
    }

    /// Calls `body` for parts that start at multiples of `grain`.
    #[inline(always)]
    pub fn share(self, threads: usize, grain: usize, body: &(impl Fn(Part<T, N>) + Sync)) {
        match threads.min(self.values.len() / WORTH_A_THREAD) {
            0 | 1 => body(self),
            threads => self.split(threads, grain, body),
        }
    }

    #[inline(never)]
    fn split(self, threads: usize, grain: usize, body: &(impl Fn(Part<T, N>) + Sync)) {
        let (Self { offset, values, mut others }, own_threads) = (self, threads / 2);
        let len = values.len() * own_threads / threads / grain * grain;
        let (own, values) = values.split_at_mut(len);
        let own_others = others.each_mut().map(|other| other.split_off_mut(..len).unwrap_or_default());
        rayon::join(
            || Part { offset, values: own, others: own_others }.share(own_threads, grain, body),
            || Part { offset: offset + len, values, others }.share(threads - own_threads, grain, body),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_cover_each_value_once_and_know_their_place() {
        for threads in [1, 2, 3, 7] {
            let (mut values, mut other) = (vec![0; 240_000], vec![0; 240_000]);
            Part::whole(&mut values, [&mut other, &mut []]).share(threads, 24, &|part| {
                assert!(part.offset % 24 == 0 && part.others[1].is_empty());
                assert!(part.values.len() <= 240_000 / threads + 48);
                for (at, value) in part.values.iter_mut().enumerate() {
                    *value += part.offset + at;
                    part.others[0][at] += part.offset + at;
                }
            });
            assert!(values.iter().copied().eq(0..240_000) && other == values);
        }
    }
}
