//! JSON's escapes, in text that need not be JSON.

use std::borrow::Cow;
use std::ops::Range;

use regex::{Match, Regex};

/// Text that is escaped more often than this is no longer data that a program reads.
const DEEPEST: usize = 8;

/// Written for text as a person reads it.
#[derive(Clone)]
pub struct Pattern {
    pub regex: Regex,
    /// Takes the text and a match in it.
    pub confirm: fn(&str, &Match) -> bool,
}

/// The text as a person would read it.
pub fn unescape(text: &str) -> Cow<'_, str> {
    let (mut plain, mut copied) = (String::new(), 0);
    for (span, character) in escapes(text) {
        plain.push_str(&text[copied..span.start]);
        plain.push(character);
        copied = span.end;
    }
    if copied == 0 { text.into() } else { (plain + &text[copied..]).into() }
}

/// Where `pattern` matches the text as it is, or with any layers of escapes resolved.
pub fn find_through(pattern: &Pattern, text: &str) -> Vec<Range<usize>> {
    find_within(pattern, text, DEEPEST)
}

fn find_within(pattern: &Pattern, text: &str, layers: usize) -> Vec<Range<usize>> {
    let mut spans = match unescape(text) {
        Cow::Owned(plain) if layers > 0 => find_within(pattern, &plain, layers - 1),
        _ => Vec::new(),
    };
    let mut ends: Vec<_> = spans.iter_mut().flat_map(|it| [&mut it.start, &mut it.end]).collect();
    ends.sort();
    let (mut escapes, mut saved) = (escapes(text).peekable(), 0);
    for end in ends {
        while let Some((span, character)) = escapes.next_if(|(span, _)| span.start < *end + saved) {
            saved += span.len() - character.len_utf8();
        }
        *end += saved;
    }
    let found =
        pattern.regex.find_iter(text).filter(|it| !it.is_empty() && (pattern.confirm)(text, it));
    spans.extend(found.map(|it| it.range()));
    spans
}

fn escapes(text: &str) -> impl Iterator<Item = (Range<usize>, char)> {
    let mut next = 0;
    memchr::memchr_iter(b'\\', text.as_bytes()).filter_map(move |start| {
        let (length, character) = decode(text.get(start..).filter(|_| start >= next)?)?;
        next = start + length;
        Some((start..next, character))
    })
}

fn decode(escape: &str) -> Option<(usize, char)> {
    let unit =
        |at: usize| u16::from_str_radix(escape.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let short = match escape.as_bytes().get(1)? {
        b'u' => {
            let character = char::decode_utf16([0, 6].into_iter().map_while(unit)).next()?.ok()?;
            return Some((6 * character.len_utf16(), character));
        }
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'b' => '\x08',
        b'f' => '\x0c',
        &itself @ (b'"' | b'\\' | b'/') => itself.into(),
        _ => return None,
    };
    Some((2, short))
}
