//! A histogram of durations that can be added to and taken from.

/// With this many, the middle of a bin is within 2.2% of its ends.
const BINS_PER_DOUBLING: f64 = 16.0;
/// Stored as a little-endian `u16` bin and `i32` count for each bin that is not empty.
const ENTRY_BYTES: usize = 6;

#[derive(Clone, Default)]
pub struct Durations(Vec<i32>);

impl Durations {
    /// The stored form of `count` calls of one duration. Stored forms add up by concatenation.
    pub fn entry(ms: f64, count: i32) -> [u8; ENTRY_BYTES] {
        encode(((ms * 1000.0).log2() * BINS_PER_DOUBLING).round() as u16, count)
    }

    pub fn add_stored(&mut self, stored: &[u8]) {
        for &[low, high, count @ ..] in stored.as_chunks::<ENTRY_BYTES>().0 {
            let bin = usize::from(u16::from_le_bytes([low, high]));
            self.make_room(bin + 1);
            self.0[bin] += i32::from_le_bytes(count);
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.make_room(other.0.len());
        self.0.iter_mut().zip(&other.0).for_each(|(mine, theirs)| *mine += theirs);
    }

    pub fn stored(&self) -> Vec<u8> {
        let filled = (0..).zip(&self.0).filter(|(_, count)| **count > 0);
        filled.flat_map(|(bin, count)| encode(bin, *count)).collect()
    }

    /// The milliseconds that `share` of the calls did not exceed.
    pub fn quantile(&self, share: f64) -> Option<f64> {
        let mut left = (f64::from(self.0.iter().sum::<i32>()) * share).ceil().max(1.0) as i32;
        let bin = self.0.iter().position(|count| {
            left -= count;
            left <= 0
        })?;
        Some((bin as f64 / BINS_PER_DOUBLING).exp2().round() / 1000.0)
    }

    fn make_room(&mut self, bins: usize) {
        if self.0.len() < bins {
            self.0.resize(bins, 0);
        }
    }
}

fn encode(bin: u16, count: i32) -> [u8; ENTRY_BYTES] {
    let ([low, high], [a, b, c, d]) = (bin.to_le_bytes(), count.to_le_bytes());
    [low, high, a, b, c, d]
}
