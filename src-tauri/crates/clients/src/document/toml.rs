use std::ops::Range;

use toml_edit::{Key, Table};

use super::tree::{Item, Items, Layout, Node, Value};
use super::{Fault, Parsed, hash_comments, line_start};

pub fn parse(text: &str) -> Result<Parsed, Fault> {
    let document = toml_edit::Document::parse(text)
        .map_err(|error| (error.span().unwrap_or_default().start, error.message().trim().into()))?;
    let mut reader = Reader { text, literals: Vec::new() };
    let root = reader.table(document.as_table(), 0);
    Ok((Some(root), hash_comments(text, reader.literals)))
}

struct Reader<'a> {
    text: &'a str,
    /// Keys and strings, in which `#` starts no comment.
    literals: Vec<Range<usize>>,
}

impl Reader<'_> {
    fn key(&mut self, key: Option<&Key>) -> usize {
        let span = key.and_then(Key::span).unwrap_or_default();
        self.literals.push(span.clone());
        span.start
    }

    fn table(&mut self, table: &Table, depth: usize) -> Node {
        let span = table.span().unwrap_or_default();
        let (mut all, mut last) = (Vec::new(), None);
        for (name, item) in table {
            let key = self.key(table.key(name));
            all.push(match item {
                toml_edit::Item::Value(value) => {
                    let (node, line) = (self.value(value), line_start(self.text, key));
                    // What stands before the key is the indent, and any dotted keys above it.
                    let prefix = &self.text[line..key];
                    last = Some((node.span.end, prefix.to_owned()));
                    Item::new(name, key - prefix.trim_start().len()..node.span.end, node)
                }
                toml_edit::Item::Table(inner) => {
                    let node = self.table(inner, depth + 1);
                    let own =
                        (!inner.is_implicit() && !inner.is_dotted()).then(|| node.span.clone());
                    let within = node.items().iter().flat_map(|item| item.parts.clone());
                    let apart = within
                        .filter(|part| own.as_ref().is_none_or(|own| !own.contains(&part.start)));
                    Item {
                        key: name.into(),
                        parts: own.clone().into_iter().chain(apart).collect(),
                        node,
                    }
                }
                other => {
                    let tables = other.as_array_of_tables().into_iter().flatten();
                    let all =
                        tables.map(|it| Item::new("", 0..0, self.table(it, depth + 1))).collect();
                    let list = Value::List(Items { all, layout: Layout::Sections });
                    Item::new(name, 0..0, Node { is_fixed: true, ..Node::new(key..key, list) })
                }
            });
        }
        // The file itself and its table of servers get sections, as people write them.
        let layout = match last.filter(|_| depth > 1) {
            Some((after, prefix)) => Layout::Block { after, prefix },
            None if depth > 1 && !table.is_implicit() => {
                Layout::Block { after: span.start, prefix: String::new() }
            }
            None => Layout::Sections,
        };
        Node::new(span, Value::Map(Items { all, layout }))
    }

    fn value(&mut self, value: &toml_edit::Value) -> Node {
        let (span, mut is_fixed) = (value.span().unwrap_or_default(), false);
        let value = match value {
            toml_edit::Value::String(text) => {
                self.literals.push(span.clone());
                Value::Text(text.value().clone())
            }
            toml_edit::Value::Boolean(flag) => Value::Flag(*flag.value()),
            toml_edit::Value::Array(array) => {
                let all = array
                    .iter()
                    .map(|it| self.value(it))
                    .map(|it| Item::new("", it.span.clone(), it));
                Value::List(Items { all: all.collect(), layout: Layout::Flow })
            }
            toml_edit::Value::InlineTable(table) => {
                is_fixed = table.is_dotted();
                let all = table.iter().map(|(name, value)| {
                    let (key, node) = (self.key(table.key(name)), self.value(value));
                    Item::new(name, key..node.span.end, node)
                });
                Value::Map(Items { all: all.collect(), layout: Layout::Flow })
            }
            _ => Value::Other,
        };
        Node { span, value, is_fixed }
    }
}
