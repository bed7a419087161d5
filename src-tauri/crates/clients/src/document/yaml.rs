use std::ops::Range;

use saphyr_parser::{Event, Parser, ScalarStyle};

use super::tree::{Item, Items, Layout, Node, Value};
use super::{DEEPEST, Fault, Parsed, hash_comments, line_start, too_deep};

pub fn parse(text: &str) -> Result<Parsed, Fault> {
    // The parser counts characters.
    let offsets: Vec<usize> = text.char_indices().map(|(at, _)| at).chain([text.len()]).collect();
    let at = |marker: &saphyr_parser::Marker| offsets[marker.index().min(offsets.len() - 1)];
    let events = Parser::new_from_str(text).map(|event| match event {
        Ok((event, span)) => Ok((event, at(&span.start)..at(&span.end))),
        Err(error) => Err((at(error.marker()), error.info().to_owned())),
    });
    let mut events = events.collect::<Result<Vec<_>, Fault>>()?;
    let mut starts = events.iter().filter(|(event, _)| matches!(event, Event::DocumentStart(_)));
    if let Some((_, second)) = starts.nth(1) {
        return Err((second.start, "expected one document".into()));
    }
    events.retain(|(event, _)| !matches!(event, Event::StreamStart | Event::DocumentStart(_)));
    let mut reader = Reader { text, events: events.into_iter(), literals: Vec::new(), end: 0 };
    let root = reader.node(0)?.filter(|root| !root.span.is_empty());
    Ok((root, hash_comments(text, reader.literals)))
}

/// Whether `text` without quotes is that same text to YAML.
pub fn may_stand_bare(text: &str) -> bool {
    let root = parse(&format!("key: {text}")).ok().and_then(|(root, _)| root);
    root.is_some_and(|root| root.get("key").and_then(Node::text) == Some(text))
}

struct Reader<'a> {
    text: &'a str,
    events: std::vec::IntoIter<(Event<'a>, Range<usize>)>,
    literals: Vec<Range<usize>>,
    /// Of the last thing read.
    end: usize,
}

impl Reader<'_> {
    /// `None` at the end of a collection.
    fn node(&mut self, depth: usize) -> Result<Option<Node>, Fault> {
        let Some((event, mut span)) = self.events.next() else { return Ok(None) };
        let (value, is_fixed) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                span = self.scalar_span(&text, style, span);
                self.literals.push(span.clone());
                let is_block = matches!(style, ScalarStyle::Literal | ScalarStyle::Folded);
                let value = if style == ScalarStyle::Plain {
                    plain(&text)
                } else {
                    Value::Text(text.into())
                };
                (value, is_block || anchor > 0 || tag.is_some())
            }
            Event::Alias(_) => (Value::Other, true),
            Event::MappingStart(..) | Event::SequenceStart(..) if depth == DEEPEST => {
                return Err(too_deep(span.start));
            }
            Event::MappingStart(anchor, _) => {
                (Value::Map(self.items(&mut span, true, depth)?), anchor > 0)
            }
            Event::SequenceStart(anchor, _) => {
                (Value::List(self.items(&mut span, false, depth)?), anchor > 0)
            }
            _ => {
                // A closing bracket. The end of a block has no text.
                if self.text[span.start..].starts_with(['}', ']']) && !span.is_empty() {
                    self.end = span.start + 1;
                }
                return Ok(None);
            }
        };
        self.end = span.end;
        Ok(Some(Node { span, value, is_fixed }))
    }

    /// The parser's own may take in what follows.
    fn scalar_span(&self, value: &str, style: ScalarStyle, span: Range<usize>) -> Range<usize> {
        let raw = &self.text[span.clone()];
        let length = match style {
            ScalarStyle::Plain if value.is_empty() || (value == "~" && !raw.starts_with('~')) => {
                let colon = self.text[self.end..]
                    .find(|c: char| c != ' ')
                    .filter(|at| self.text[self.end + at..].starts_with(':'));
                let end = self.end + colon.map_or(0, |at| at + 1);
                return end..end;
            }
            ScalarStyle::SingleQuoted => quoted_length(raw, b'\'', b'\''),
            ScalarStyle::DoubleQuoted => quoted_length(raw, b'"', b'\\'),
            _ => raw.trim_ascii_end().len(),
        };
        span.start..span.start + length
    }

    /// The dash of the list item that starts at `at`. Comments may stand between.
    fn dash_before(&self, at: usize) -> Option<usize> {
        let mut start =
            self.literals.iter().rfind(|it| it.start < at).map_or(0, |it| it.end.min(at));
        let dashes = self.text[start..at].split_inclusive('\n').filter_map(|line| {
            let line_start = std::mem::replace(&mut start, line.len());
            start += line_start;
            Some(line_start + line.split('#').next()?.rfind('-')?)
        });
        dashes.last()
    }

    fn items(
        &mut self,
        span: &mut Range<usize>,
        is_map: bool,
        depth: usize,
    ) -> Result<Items, Fault> {
        let is_flow = self.text[span.start..].starts_with(if is_map { '{' } else { '[' });
        let mut all = Vec::new();
        self.end = span.start;
        while let Some(first) = self.node(depth + 1)? {
            all.push(if is_map {
                let mut node =
                    self.node(depth + 1)?.unwrap_or(Node::new(first.span.clone(), Value::Other));
                let key = first.text().unwrap_or(&self.text[first.span.clone()]);
                node.is_fixed |= first.is_fixed || key == "<<";
                Item::new(key, first.span.start..node.span.end, node)
            } else {
                let dash = self.dash_before(first.span.start).filter(|_| !is_flow);
                Item::new("", dash.unwrap_or(first.span.start)..first.span.end, first)
            });
        }
        span.end = self.end;
        let Some(first) = all.first().filter(|_| !is_flow) else {
            return Ok(Items { all, layout: Layout::Flow });
        };
        span.start = first.start();
        let indent = " ".repeat(span.start - line_start(self.text, span.start));
        let prefix = if is_map { indent } else { indent + "- " };
        Ok(Items { all, layout: Layout::Block { after: span.end, prefix } })
    }
}

fn quoted_length(raw: &str, quote: u8, escape: u8) -> usize {
    let (bytes, mut at) = (raw.as_bytes(), 1);
    while at < bytes.len() {
        match bytes[at] {
            byte if byte == escape && (escape != quote || bytes.get(at + 1) == Some(&quote)) => {
                at += 2
            }
            byte if byte == quote => return at + 1,
            _ => at += 1,
        }
    }
    raw.len()
}

fn plain(text: &str) -> Value {
    let is_number = text.parse::<f64>().is_ok()
        || text.strip_prefix("0x").is_some_and(|it| u128::from_str_radix(it, 16).is_ok());
    match &*text.to_lowercase() {
        "true" => Value::Flag(true),
        "false" => Value::Flag(false),
        "" | "~" | "null" => Value::Other,
        _ if is_number => Value::Other,
        _ => Value::Text(text.into()),
    }
}
