//! What a search compares: payloads with their escapes resolved and their case folded.

use api::CallDetail;
use memchr::memmem::Finder;

use crate::record_of;

/// UTF-8 never holds it, so no word matches across it.
const BETWEEN_PAYLOADS: u8 = 0xff;

const DEEPEST_JSON: usize = 3;

/// Text that a call's payloads must, or must not, contain.
#[derive(Clone)]
pub struct Word {
    pub written: String,
    pub is_wanted: bool,
    finder: Finder<'static>,
}

impl Word {
    pub fn new(written: String, is_wanted: bool) -> Self {
        let mut folded = Vec::new();
        fold(&written, &mut folded);
        Self { written, is_wanted, finder: Finder::new(&folded).into_owned() }
    }

    pub fn folded(&self) -> &[u8] {
        self.finder.needle()
    }

    pub fn holds_for(&self, text: &[u8]) -> bool {
        self.finder.find(text).is_some() == self.is_wanted
    }
}

pub fn append_text(detail: &CallDetail, text: &mut Vec<u8>) {
    let record = record_of(detail);
    for payload in [record.arguments, record.result, record.error].into_iter().flatten() {
        append_unescaped(payload.get(), DEEPEST_JSON, text);
    }
}

/// A string may hold JSON, with escapes of its own. Such lines are added once more, resolved.
fn append_unescaped(json: &str, layers: usize, text: &mut Vec<u8>) {
    let plain = redact::unescape(json);
    fold(&plain, text);
    text.push(BETWEEN_PAYLOADS);
    if layers > 1 && plain.contains('\\') {
        let escaped = plain.lines().filter(|line| line.contains('\\') && line.contains('"'));
        escaped.for_each(|line| append_unescaped(line, layers - 1, text));
    }
}

fn fold(mut text: &str, folded: &mut Vec<u8>) {
    loop {
        let (ascii, rest) =
            text.split_at(text.bytes().position(|byte| !byte.is_ascii()).unwrap_or(text.len()));
        folded.extend(ascii.bytes().map(|byte| byte.to_ascii_lowercase()));
        let mut rest = rest.chars();
        let Some(character) = rest.next() else { return };
        // By way of upper case, which joins ς with σ.
        let upper = only(character.to_uppercase()).unwrap_or(character);
        let lower = only(upper.to_lowercase()).unwrap_or(upper);
        folded.extend(lower.encode_utf8(&mut [0; 4]).bytes());
        text = rest.as_str();
    }
}

fn only(mut characters: impl ExactSizeIterator<Item = char>) -> Option<char> {
    characters.next().filter(|_| characters.len() == 0)
}
