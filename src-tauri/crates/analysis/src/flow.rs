//! Control flow. The two grammars name most statements alike, so one walk serves both.

use std::collections::VecDeque;

use tree_sitter::Node;

use crate::children;
use crate::mermaid::{Arrow, Chart, NodeId, Shape, arrow};

const FUNCTIONS: [&str; 7] = [
    "function_definition",
    "function_declaration",
    "generator_function_declaration",
    "function_expression",
    "generator_function",
    "arrow_function",
    "method_definition",
];

/// A chart for the program, and one beside it for each function.
pub fn graph(root: Node, source: &str) -> String {
    let mut walk = Walk {
        source,
        chart: Chart::new(),
        functions: VecDeque::new(),
        jumps: Vec::new(),
        label: None,
    };
    walk.routine("start", root);
    while let Some((title, body)) = walk.functions.pop_front() {
        walk.routine(&title, body);
    }
    walk.chart.finish()
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Break,
    Continue,
    Return,
    Throw,
}

/// A statement that leaves, waiting for the enclosing one that decides where to.
struct Jump<'a> {
    kind: Kind,
    label: Option<&'a str>,
    from: Vec<Arrow>,
}

struct Walk<'a> {
    source: &'a str,
    chart: Chart,
    functions: VecDeque<(String, Node<'a>)>,
    jumps: Vec<Jump<'a>>,
    /// The label of the loop that comes next.
    label: Option<&'a str>,
}

impl<'a> Walk<'a> {
    fn routine(&mut self, title: &str, body: Node<'a>) {
        let start = self.chart.node(Shape::Terminal, title, Vec::new());
        let mut out = self.statement(body, arrow(start, ""));
        out.extend(self.jumps.drain(..).flat_map(|jump| jump.from));
        self.chart.node(Shape::Terminal, "end", out);
    }

    fn text(&self, node: Node) -> &'a str {
        &self.source[node.byte_range()]
    }

    /// What stands before a statement's body, such as `while n > 0`.
    fn head(&self, node: Node, body: Option<Node>) -> &'a str {
        let end = body.map_or(node.end_byte(), |body| body.start_byte());
        let comment = node.named_children(&mut node.walk()).find(|child| child.kind() == "comment");
        let end = comment.map_or(end, |comment| end.min(comment.start_byte()));
        self.source[node.start_byte()..end].trim().trim_end_matches([':', ';'])
    }

    /// Takes the arrows that lead to `node`, and gives those that lead on from it.
    fn statement(&mut self, node: Node<'a>, into: Vec<Arrow>) -> Vec<Arrow> {
        match node.kind() {
            "module" | "program" | "block" | "statement_block" => {
                self.sequence(children(node), into)
            }
            "else_clause" | "finally_clause" => self.sequence(children(node), into),
            "empty_statement" | "hash_bang_line" => into,
            "if_statement" => self.branch(node, into),
            "for_statement" | "for_in_statement" | "while_statement" | "do_statement" => {
                self.repeat(node, into)
            }
            "try_statement" => self.attempt(node, into),
            "switch_statement" | "match_statement" => self.choose(node, into),
            "with_statement" => {
                let step = self.chart.node(Shape::Step, self.head(node, body(node)), into);
                self.optional(body(node), arrow(step, ""))
            }
            "labeled_statement" => {
                let (label, mark) = (
                    node.child_by_field_name("label").map(|label| self.text(label)),
                    self.jumps.len(),
                );
                self.label = label;
                let out = self.optional(body(node), into);
                self.label = None;
                [out, self.catch(mark, |jump| jump.kind == Kind::Break && jump.label == label)]
                    .concat()
            }
            "break_statement" => self.jump(node, Kind::Break, into),
            "continue_statement" => self.jump(node, Kind::Continue, into),
            "return_statement" => self.jump(node, Kind::Return, into),
            "raise_statement" | "throw_statement" => self.jump(node, Kind::Throw, into),
            _ => arrow(self.step(node, into), ""),
        }
    }

    fn sequence(&mut self, statements: Vec<Node<'a>>, into: Vec<Arrow>) -> Vec<Arrow> {
        statements.into_iter().fold(into, |arrows, statement| self.statement(statement, arrows))
    }

    fn optional(&mut self, node: Option<Node<'a>>, into: Vec<Arrow>) -> Vec<Arrow> {
        self.sequence(Vec::from_iter(node), into)
    }

    fn step(&mut self, node: Node<'a>, into: Vec<Arrow>) -> NodeId {
        self.find_functions(node);
        let defined =
            node.child_by_field_name("definition").or(node.child_by_field_name("declaration"));
        let shown = defined.unwrap_or(node);
        self.chart.node(Shape::Step, self.head(shown, body(shown)), into)
    }

    fn find_functions(&mut self, node: Node<'a>) {
        match body(node)
            .filter(|body| FUNCTIONS.contains(&node.kind()) && body.kind().ends_with("block"))
        {
            Some(body) => {
                let named = node.parent().filter(|parent| parent.kind() == "variable_declarator");
                self.functions
                    .push_back((self.head(named.unwrap_or(node), Some(body)).into(), body));
            }
            None => children(node).into_iter().for_each(|child| self.find_functions(child)),
        }
    }

    fn jump(&mut self, node: Node<'a>, kind: Kind, into: Vec<Arrow>) -> Vec<Arrow> {
        let label = node.child_by_field_name("label").map(|label| self.text(label));
        let from = arrow(self.step(node, into), "");
        self.jumps.push(Jump { kind, label, from });
        Vec::new()
    }

    /// Takes the jumps made since `mark` that end here.
    fn catch(&mut self, mark: usize, ends_here: impl Fn(&Jump) -> bool) -> Vec<Arrow> {
        self.jumps.extract_if(mark.., |jump| ends_here(jump)).flat_map(|jump| jump.from).collect()
    }

    fn branch(&mut self, node: Node<'a>, mut into: Vec<Arrow>) -> Vec<Arrow> {
        let alternatives: Vec<_> =
            node.children_by_field_name("alternative", &mut node.walk()).collect();
        let mut out = Vec::new();
        for arm in std::iter::once(node).chain(alternatives) {
            if arm.kind() == "else_clause" {
                return [out, self.statement(arm, into)].concat();
            }
            let then = arm.child_by_field_name("consequence");
            let test = self.chart.node(Shape::Decision, self.head(arm, then), into);
            out.extend(self.optional(then, arrow(test, "yes")));
            into = arrow(test, "no");
        }
        [out, into].concat()
    }

    fn repeat(&mut self, node: Node<'a>, into: Vec<Arrow>) -> Vec<Arrow> {
        let (label, mark) = (self.label.take(), self.jumps.len());
        let condition = node.child_by_field_name("condition").map(|condition| self.text(condition));
        let is_do = node.kind() == "do_statement";
        let (again, done) = if condition.is_some() { ("yes", "no") } else { ("next", "done") };
        let top = self.chart.node(
            if is_do { Shape::Step } else { Shape::Decision },
            self.head(node, body(node)),
            into,
        );

        let mut round = self.optional(body(node), arrow(top, if is_do { "" } else { again }));
        let is_ours =
            |jump: &Jump, kind| jump.kind == kind && (jump.label.is_none() || jump.label == label);
        round.extend(self.catch(mark, |jump| is_ours(jump, Kind::Continue)));
        let mut test = top;
        if is_do {
            test = self.chart.node(
                Shape::Decision,
                &format!("while {}", condition.unwrap_or_default()),
                round,
            );
            round = arrow(test, again);
        }
        self.chart.join(round, top);

        let broken = self.catch(mark, |jump| is_ours(jump, Kind::Break));
        let is_endless = matches!(condition, Some("True" | "(true)" | ";"));
        let finished = if is_endless { Vec::new() } else { arrow(test, done) };
        [self.optional(node.child_by_field_name("alternative"), finished), broken].concat()
    }

    fn attempt(&mut self, node: Node<'a>, into: Vec<Arrow>) -> Vec<Arrow> {
        let (start, mark) = (self.chart.node(Shape::Step, "try", into), self.jumps.len());
        let mut out = self.optional(body(node), arrow(start, ""));
        let clauses = children(node);
        let of_kind = |kinds: &'static [&str]| {
            clauses.iter().copied().filter(move |clause| kinds.contains(&clause.kind()))
        };
        let handlers: Vec<_> = of_kind(&["except_clause", "catch_clause"]).collect();
        let thrown = self.catch(mark, |jump| jump.kind == Kind::Throw && !handlers.is_empty());

        out = self.sequence(of_kind(&["else_clause"]).collect(), out);
        for handler in handlers {
            let block = children(handler).pop();
            let caught = self.chart.node(
                Shape::Step,
                self.head(handler, block),
                [arrow(start, "error"), thrown.clone()].concat(),
            );
            out.extend(self.optional(block, arrow(caught, "")));
        }
        let Some(finally) = of_kind(&["finally_clause"]).next() else { return out };
        // Whatever leaves passes through it, and then goes on its way.
        let (goes_on, leaving) = (!out.is_empty(), self.jumps.split_off(mark));
        out.extend(leaving.iter().flat_map(|jump| jump.from.clone()));
        let entered = self.chart.node(Shape::Step, "finally", out);
        let after = self.statement(finally, arrow(entered, ""));
        let mut resumed = Vec::new();
        for jump in leaving {
            if !resumed.contains(&(jump.kind, jump.label)) {
                resumed.push((jump.kind, jump.label));
                self.jumps.push(Jump { from: after.clone(), ..jump });
            }
        }
        if goes_on { after } else { Vec::new() }
    }

    fn choose(&mut self, node: Node<'a>, into: Vec<Arrow>) -> Vec<Arrow> {
        let (test, mark) =
            (self.chart.node(Shape::Decision, self.head(node, body(node)), into), self.jumps.len());
        let is_switch = node.kind() == "switch_statement";
        let (mut out, mut has_default) = (Vec::new(), false);
        for case in body(node).map(children).unwrap_or_default() {
            let field = if is_switch { "body" } else { "consequence" };
            let statements: Vec<_> = case.children_by_field_name(field, &mut case.walk()).collect();
            let label = self.head(case, statements.first().copied());
            has_default |= label == "default" || label == "case _";
            // A switch falls through; a match does not.
            let fallen = if is_switch { std::mem::take(&mut out) } else { Vec::new() };
            out.extend(self.sequence(statements, [arrow(test, label), fallen].concat()));
        }
        out.extend(
            self.catch(mark, |jump| is_switch && jump.kind == Kind::Break && jump.label.is_none()),
        );
        if has_default { out } else { [out, arrow(test, "otherwise")].concat() }
    }
}

fn body(node: Node) -> Option<Node> {
    node.child_by_field_name("body")
}
