//! A program's syntax tree and flow graph, made without running it.

mod flow;
mod mermaid;
mod outline;
#[cfg(test)]
mod tests;

use api::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use tree_sitter::{Node, Parser};

const MOST_BYTES: usize = 256 * 1024;
const DEEPEST: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Grammar {
    Python,
    JavaScript,
}

#[derive(Debug, Serialize)]
pub struct Analysis {
    /// An indented outline, a node to a line.
    pub syntax_tree: String,
    pub mermaid: String,
    pub syntax_errors: Vec<String>,
}

pub fn analyze(grammar: Grammar, source: &str) -> Result<Analysis> {
    let too_much =
        |cause: String| Error::new(Code::LimitExceeded, cause, "Analyse one part at a time.");
    if source.len() > MOST_BYTES {
        return Err(too_much(format!("The code is longer than {} KiB.", MOST_BYTES / 1024)));
    }
    let language = match grammar {
        Grammar::Python => tree_sitter_python::LANGUAGE,
        Grammar::JavaScript => tree_sitter_javascript::LANGUAGE,
    };
    let mut parser = Parser::new();
    parser.set_language(&language.into()).expect("the grammars match the library");
    let tree = parser.parse(source, None).expect("nothing cancels the parse");
    let root = tree.root_node();
    let (syntax_tree, syntax_errors) = outline::of(root, source)
        .ok_or_else(|| too_much(format!("The code has more than {DEEPEST} levels of nesting.")))?;
    Ok(Analysis { syntax_tree, mermaid: flow::graph(root, source), syntax_errors })
}

/// `text` on one line, cut to `chars`.
fn excerpt(text: &str, chars: usize) -> String {
    let words: Vec<&str> = text.split_whitespace().take(chars).collect();
    api::text::shorten(&words.join(" "), chars)
}

fn children<'a>(node: Node<'a>) -> Vec<Node<'a>> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}
