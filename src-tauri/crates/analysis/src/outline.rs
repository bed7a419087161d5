use tree_sitter::Node;

use crate::{DEEPEST, excerpt};

const MOST_LINES: usize = 1500;
const MOST_ERRORS: usize = 20;

/// The tree as text, and its syntax errors. `None` if it is nested too deeply.
pub fn of(root: Node, source: &str) -> Option<(String, Vec<String>)> {
    let (mut lines, mut errors, mut count) = (Vec::new(), Vec::new(), 0);
    let (mut cursor, mut depth) = (root.walk(), 0);
    loop {
        let (node, field) = (cursor.node(), cursor.field_name());
        let (line, text) =
            (node.start_position().row + 1, || excerpt(&source[node.byte_range()], 40));
        if errors.len() < MOST_ERRORS && node.is_missing() {
            errors.push(format!("line {line}: expected {}", node.kind()));
        } else if errors.len() < MOST_ERRORS && node.is_error() {
            errors.push(format!("line {line}: cannot parse {}", text()));
        }
        // The Python grammar is more lenient than Python.
        match node.kind() {
            _ if errors.len() >= MOST_ERRORS => {}
            "block" if node.child_count() == 0 => {
                errors.push(format!("line {line}: expected an indented block"))
            }
            "print_statement" | "exec_statement" => {
                errors.push(format!("line {line}: parentheses are missing in {}", text()))
            }
            _ => {}
        }
        // Of the unnamed tokens, only operators have a field, and only they say anything.
        if node.is_named() || field.is_some() {
            count += 1;
            if count <= MOST_LINES {
                let role = field.map(|field| format!("{field}: ")).unwrap_or_default();
                let detail = match node.named_child_count() {
                    _ if !node.is_named() => String::new(),
                    0 => format!(" {}", text()),
                    _ => format!(" (line {line})"),
                };
                lines.push(format!("{}{role}{}{detail}", "  ".repeat(depth), node.kind()));
            }
        }
        if cursor.goto_first_child() {
            depth += 1;
            if depth > DEEPEST {
                return None;
            }
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                lines.extend(
                    (count > MOST_LINES)
                        .then(|| format!("… and {} more nodes", count - MOST_LINES)),
                );
                return Some((lines.join("\n"), errors));
            }
            depth -= 1;
        }
    }
}
