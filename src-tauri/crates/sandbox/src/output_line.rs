//! A program's output as a line among its keeper's reports: the stream's digit, then Base64.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::Output;

pub const STDOUT: char = '1';
pub const STDERR: char = '2';

pub fn encode(stream: char, bytes: &[u8]) -> String {
    format!("{stream}{}\n", STANDARD.encode(bytes))
}

/// Gives `take` the output in `line`. `None` if it is a report instead.
pub fn decode(line: &[u8], take: &mut impl FnMut(Output)) -> Option<()> {
    let (&stream, encoded) = line.trim_ascii_end().split_first()?;
    match char::from(stream) {
        STDOUT => take(Output::Stdout(&STANDARD.decode(encoded).ok()?)),
        STDERR => take(Output::Stderr(&STANDARD.decode(encoded).ok()?)),
        _ => return None,
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::End;
    use crate::protocol::Report;

    #[test]
    fn output_cannot_pass_for_a_report() {
        let report = Report::Ended(End::Exited(0)).to_line();
        let printed = [b"\xff\n", report.as_bytes()].concat();
        let mut taken = Vec::new();
        let mut take = |output: Output| match output {
            Output::Stdout(bytes) => taken.push((STDOUT, bytes.to_vec())),
            Output::Stderr(bytes) => taken.push((STDERR, bytes.to_vec())),
            Output::Attachment(_) => unreachable!(),
        };
        for stream in [STDOUT, STDERR] {
            let line = encode(stream, &printed);
            assert_eq!(line.lines().count(), 1);
            assert_eq!(decode(line.as_bytes(), &mut take), Some(()));
        }
        assert_eq!(decode(report.as_bytes(), &mut take), None);
        assert_eq!(taken, [(STDOUT, printed.clone()), (STDERR, printed)]);
    }
}
