//! Writing a Mermaid flowchart. Code in a label stays text.

use std::fmt::Write;

use crate::excerpt;

/// Mermaid draws at most 500 edges unless it is told otherwise.
const MOST_NODES: usize = 240;

pub type NodeId = usize;

#[derive(Clone, Copy)]
pub enum Shape {
    Step,
    Decision,
    Terminal,
}

/// An arrow that has a start, and waits for whatever comes next.
#[derive(Clone)]
pub struct Arrow {
    pub from: NodeId,
    pub label: String,
}

pub fn arrow(from: NodeId, label: &str) -> Vec<Arrow> {
    vec![Arrow { from, label: label.into() }]
}

pub struct Chart {
    text: String,
    nodes: usize,
}

impl Chart {
    pub fn new() -> Self {
        Self { text: "flowchart TD\n".into(), nodes: 0 }
    }

    pub fn node(&mut self, shape: Shape, label: &str, arrows: Vec<Arrow>) -> NodeId {
        self.nodes += 1;
        let (open, close) = match shape {
            Shape::Step => ("[", "]"),
            Shape::Decision => ("{", "}"),
            Shape::Terminal => ("([", "])"),
        };
        if self.nodes <= MOST_NODES {
            let _ = writeln!(self.text, "  n{}{open}{}{close}", self.nodes, quoted(label));
        }
        self.join(arrows, self.nodes);
        self.nodes
    }

    pub fn join(&mut self, arrows: Vec<Arrow>, to: NodeId) {
        for Arrow { from, label } in
            arrows.into_iter().filter(|arrow| arrow.from.max(to) <= MOST_NODES)
        {
            let label = if label.is_empty() { label } else { format!("|{}|", quoted(&label)) };
            let _ = writeln!(self.text, "  n{from} -->{label} n{to}");
        }
    }

    pub fn finish(mut self) -> String {
        if self.nodes > MOST_NODES {
            let _ = writeln!(self.text, "  more[\"… and {} more steps\"]", self.nodes - MOST_NODES);
        }
        self.text
    }
}

fn quoted(label: &str) -> String {
    let escape =
        |c: char| if "\"#&<>`|%$\\".contains(c) { format!("#{};", c as u32) } else { c.into() };
    let text: String = excerpt(label, 60).chars().map(escape).collect();
    format!("\"{}\"", if text.is_empty() { " " } else { &text })
}
