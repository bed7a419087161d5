use api::limits::MESSAGE_BYTES;
use bytes::{Buf, Bytes, BytesMut};
use tokio::io::AsyncReadExt;

use crate::Reader;

const READ_SIZE: usize = 16 * 1024;
/// How much is kept from each end of an oversized line.
const EXCERPT: usize = 512;

#[derive(Debug, PartialEq)]
pub enum Line {
    /// Ends with its newline.
    Whole(Bytes),
    /// Past the limit. Only its first and last bytes were kept, which is where an id stands.
    Oversized(Bytes),
}

/// Splits a stream at newlines without copying, holding at most the limit in memory.
pub struct Lines {
    reader: Reader,
    buffer: BytesMut,
    /// How much of `buffer` is known to hold no newline.
    scanned: usize,
    /// The start of the oversized line that is being skipped.
    skipping: Option<Vec<u8>>,
    limit: usize,
    needs_newline: bool,
}

impl Lines {
    pub fn new(reader: Reader) -> Self {
        Self {
            reader,
            buffer: BytesMut::new(),
            scanned: 0,
            skipping: None,
            limit: MESSAGE_BYTES,
            needs_newline: false,
        }
    }

    pub fn set_limit(&mut self, bytes: usize) {
        self.limit = bytes;
    }

    /// For a sender that ends every line, so that one without an end was cut by its death.
    pub fn drop_unfinished(&mut self) {
        self.needs_newline = true;
    }

    /// The next line, or `None` once the stream has ended or failed. Safe to cancel.
    pub async fn next(&mut self) -> Option<Line> {
        loop {
            if let Some(line) = self.buffered() {
                return Some(line);
            }
            if self.buffer.capacity() - self.buffer.len() < READ_SIZE / 4 {
                self.buffer.reserve(READ_SIZE.max(self.buffer.len()));
            }
            if !matches!(self.reader.read_buf(&mut self.buffer).await, Ok(1..)) {
                if self.buffer.is_empty() || self.needs_newline {
                    return None;
                }
                self.buffer.extend_from_slice(b"\n");
            }
        }
    }

    /// The next line, if it has arrived already.
    pub fn buffered(&mut self) -> Option<Line> {
        let Some(offset) = memchr::memchr(b'\n', &self.buffer[self.scanned..]) else {
            if self.skipping.is_some() || self.buffer.len() > self.limit {
                self.skipping.get_or_insert_with(|| head(&self.buffer).to_vec());
                self.buffer = BytesMut::from(tail(&self.buffer));
            }
            self.scanned = self.buffer.len();
            return None;
        };
        let length = std::mem::take(&mut self.scanned) + offset;
        let line = self.buffer.split_to(length + 1).freeze();
        if length > 8 * READ_SIZE && self.buffer.remaining() < READ_SIZE {
            // Otherwise an idle connection would keep the large allocation alive.
            self.buffer = BytesMut::from(&self.buffer[..]);
        }
        Some(match self.skipping.take() {
            Some(start) => Line::Oversized([&start, tail(&line)].concat().into()),
            None if length > self.limit => {
                Line::Oversized([head(&line), tail(&line)].concat().into())
            }
            None => Line::Whole(line),
        })
    }
}

fn head(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.len().min(EXCERPT)]
}

fn tail(bytes: &[u8]) -> &[u8] {
    &bytes[bytes.len().saturating_sub(EXCERPT)..]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use tokio::io::AsyncWriteExt;

    use super::*;

    const LIMIT: usize = 2000;

    fn read_all(input: Vec<u8>, chunk: usize) -> Vec<Line> {
        tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
            let (mut writer, reader) = tokio::io::duplex(chunk);
            tokio::spawn(async move { writer.write_all(&input).await });
            let mut lines = Lines::new(Box::new(reader));
            lines.set_limit(LIMIT);
            let mut all = Vec::new();
            while let Some(line) = lines.next().await {
                all.push(line);
            }
            all
        })
    }

    #[test]
    fn a_last_line_needs_no_newline() {
        assert_eq!(
            read_all(b"a\r\nb".to_vec(), 64),
            [Line::Whole("a\r\n".into()), Line::Whole("b\n".into())]
        );
    }

    #[tokio::test]
    async fn a_line_that_was_cut_can_be_dropped() {
        let mut lines = Lines::new(Box::new(&b"a\nb"[..]));
        lines.drop_unfinished();
        assert_eq!(
            [lines.next().await, lines.next().await],
            [Some(Line::Whole("a\n".into())), None]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..Default::default() })]

        #[test]
        fn lines_are_the_same_however_they_arrive(
            lengths in prop::collection::vec(prop_oneof![0..40usize, LIMIT - 2..LIMIT + 3, 5000..9000usize], 0..8),
            chunk in 1..6000usize,
        ) {
            let sent: Vec<Vec<u8>> = lengths
                .iter()
                .map(|&length| (0..length).map(|i| b'a' + (i % 23) as u8).chain([b'\n']).collect())
                .collect();
            let received = read_all(sent.concat(), chunk);
            prop_assert_eq!(received.len(), sent.len());
            for (line, original) in received.iter().zip(&sent) {
                let expected = match original.len() - 1 {
                    ..=LIMIT => Line::Whole(original.clone().into()),
                    _ => Line::Oversized([head(original), tail(original)].concat().into()),
                };
                prop_assert_eq!(line, &expected);
            }
        }
    }
}
