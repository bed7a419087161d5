//! A block of text as a set of bits: one for the hash of each three and each four bytes in it.

pub const BITS: usize = 1 << 15;
/// About this much text sets a third of the bits.
pub const BLOCK_BYTES: usize = 16 * 1024;
/// Only this much of a word is looked up. Blocks overlap by as much, so one holds all of it.
const WORD_BYTES: usize = 32;

/// The bits of many blocks, laid out by bit: a row tells which of the blocks have that bit.
pub struct Signatures {
    /// Each holds eight blocks' share of every row.
    columns: Vec<Box<[u8; BITS]>>,
    blocks: usize,
}

impl Signatures {
    pub fn new() -> Self {
        Self { columns: Vec::new(), blocks: 0 }
    }

    /// Gives the number of blocks so far.
    pub fn add(&mut self, text: &[u8]) -> usize {
        let count = ((text.len() + BLOCK_BYTES / 2) / BLOCK_BYTES).max(1);
        let length = text.len().div_ceil(count);
        for start in (0..count).map(|block| block * length) {
            self.columns.resize_with(self.blocks / 8 + 1, || Box::new([0; BITS]));
            let (column, flag) = (&mut self.columns[self.blocks / 8], 1 << (self.blocks % 8));
            let block = &text[start..text.len().min(start + length + WORD_BYTES)];
            bits(block).for_each(|bit| column[bit] |= flag);
            self.blocks += 1;
        }
        self.blocks
    }

    pub fn row(&self, bit: usize) -> impl Iterator<Item = u8> {
        self.columns.iter().map(move |column| column[bit])
    }
}

/// Bits that a block has if it holds `word`. There are none for fewer than three bytes.
pub fn bits_of_word(word: &[u8]) -> Vec<usize> {
    bits(&word[..word.len().min(WORD_BYTES)]).collect()
}

/// Stored indexes depend on this hash.
fn bits(text: &[u8]) -> impl Iterator<Item = usize> {
    let hash = |bytes: [u8; 4]| {
        (u32::from_le_bytes(bytes).wrapping_mul(0x9e37_79b1) >> (32 - BITS.ilog2())) as usize
    };
    let fours = text.array_windows().map(move |&four| hash(four));
    fours.chain(text.array_windows().map(move |&[a, b, c]| hash([a, b, c, 0])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_block_has_all_of_a_word_wherever_the_text_is_cut() {
        let word = b"a word that is longer than the overlap of blocks";
        for at in BLOCK_BYTES - 60..BLOCK_BYTES + 10 {
            let (mut text, mut signatures) = (vec![b'.'; 2 * BLOCK_BYTES], Signatures::new());
            text[at..][..word.len()].copy_from_slice(word);
            assert_eq!(signatures.add(&text), 2);
            let rows = bits_of_word(word).into_iter().flat_map(|bit| signatures.row(bit));
            assert_ne!(rows.fold(u8::MAX, |blocks, row| blocks & row), 0, "{at}");
        }
    }
}
