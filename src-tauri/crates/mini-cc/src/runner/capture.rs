use std::collections::VecDeque;

/// Keeps the start and the end of a stream, within a bound.
pub struct Capture {
    half: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    cut: u64,
}

impl Capture {
    pub fn new(limit: usize) -> Self {
        Self { half: limit / 2, head: Vec::new(), tail: VecDeque::new(), cut: 0 }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        let (head, rest) = bytes.split_at(bytes.len().min(self.half - self.head.len()));
        self.head.extend(head);
        self.tail.extend(rest);
        let excess = self.tail.len().saturating_sub(self.half);
        self.tail.drain(..excess);
        self.cut += excess as u64;
    }

    pub fn into_text(self) -> String {
        let (mut head, tail) = (self.head, Vec::from(self.tail));
        if self.cut == 0 {
            head.extend(tail);
            return String::from_utf8_lossy(&head).into_owned();
        }
        // The cut falls between characters.
        let split_start = head.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
        let split_end = tail.iter().take(3).take_while(|&&byte| byte & 0xc0 == 0x80).count();
        format!(
            "{}\n[… {} bytes cut …]\n{}",
            String::from_utf8_lossy(&head[..head.len() - split_start]),
            self.cut + (split_start + split_end) as u64,
            String::from_utf8_lossy(&tail[split_end..]),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn head_and_tail_are_kept_in_whole_characters() {
        for (text, expected) in [
            ("abc漢de", "abc漢de"),
            ("0123456789", "0123\n[… 2 bytes cut …]\n6789"),
            ("漢字漢字漢", "漢\n[… 9 bytes cut …]\n漢"),
        ] {
            for chunk in 1..=text.len() {
                let mut capture = Capture::new(8);
                text.as_bytes().chunks(chunk).for_each(|bytes| capture.push(bytes));
                assert_eq!(capture.into_text(), expected);
            }
        }
    }
}
