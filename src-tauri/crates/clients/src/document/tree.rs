//! What JSON, TOML and YAML have in common, with where each part stands in the text.

use std::ops::Range;

pub struct Node {
    pub span: Range<usize>,
    pub value: Value,
    /// Changing it in place could change something else, as with a YAML anchor.
    pub is_fixed: bool,
}

pub enum Value {
    Text(String),
    Flag(bool),
    Map(Items),
    List(Items),
    Other,
}

pub struct Items {
    pub all: Vec<Item>,
    pub layout: Layout,
}

pub struct Item {
    /// Empty in a list.
    pub key: String,
    /// The text to delete to be rid of it. Only a TOML table has more than one part.
    pub parts: Vec<Range<usize>>,
    pub node: Node,
}

pub enum Layout {
    /// Within brackets, with commas between.
    Flow,
    /// A line each. A new one goes below the line that `after` is on, and starts with `prefix`.
    Block { after: usize, prefix: String },
    /// A TOML table whose items are tables with headers of their own.
    Sections,
}

impl Node {
    pub fn new(span: Range<usize>, value: Value) -> Self {
        Self { span, value, is_fixed: false }
    }

    pub fn items(&self) -> &[Item] {
        match &self.value {
            Value::Map(items) | Value::List(items) => &items.all,
            _ => &[],
        }
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value, Value::List(_))
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.items().iter().find(|item| item.key == key).map(|item| &item.node)
    }

    pub fn text(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        if let Value::Flag(flag) = self.get(key)?.value { Some(flag) } else { None }
    }

    pub fn holds_fixed(&self) -> bool {
        self.is_fixed || self.items().iter().any(|item| item.node.holds_fixed())
    }
}

impl Item {
    pub fn new(key: &str, span: Range<usize>, node: Node) -> Self {
        Self { key: key.into(), parts: vec![span], node }
    }

    pub fn start(&self) -> usize {
        self.parts.first().map_or(self.node.span.start, |part| part.start)
    }
}
