use std::collections::HashMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::Grammar::{self, JavaScript, Python};
use crate::analyze;

/// The chart's arrows, as `from -label> to`.
fn arrows(grammar: Grammar, source: &str) -> Vec<String> {
    let chart = analyze(grammar, source).unwrap().mermaid;
    let (edges, nodes): (Vec<&str>, Vec<&str>) =
        chart.lines().skip(1).map(str::trim).partition(|line| line.contains(" -->"));
    let label = |line: &str| line.split('"').nth(1).unwrap_or_default().to_owned();
    let names: HashMap<&str, String> = nodes
        .iter()
        .map(|line| (line.split(['[', '{', '(']).next().unwrap(), label(line)))
        .collect();
    let ends = |line: &str| {
        [line.split(' ').next(), line.rsplit(' ').next()].map(|id| names[id.unwrap()].clone())
    };
    edges.into_iter().map(|line| ends(line).join(&format!(" -{}> ", label(line)))).collect()
}

#[track_caller]
fn check(grammar: Grammar, source: &str, expected: &[&str]) {
    let (mut actual, mut expected) = (arrows(grammar, source), expected.to_vec());
    actual.sort();
    expected.sort();
    assert_eq!(actual, expected);
}

#[test]
fn branches() {
    let source = "if a:  # why\n  x\nelif b:\n  y\nelse:\n  z";
    check(
        Python,
        source,
        &[
            "start -> if a",
            "if a -yes> x",
            "if a -no> elif b",
            "elif b -yes> y",
            "elif b -no> z",
            "x -> end",
            "y -> end",
            "z -> end",
        ],
    );
    check(
        JavaScript,
        "if (a) x; else if (b) { y }",
        &[
            "start -> if (a)",
            "if (a) -yes> x",
            "if (a) -no> if (b)",
            "if (b) -yes> y",
            "if (b) -no> end",
            "x -> end",
            "y -> end",
        ],
    );
}

#[test]
fn a_break_skips_a_loops_else() {
    let source = "for i in r:\n  if i: break\nelse:\n  none";
    check(
        Python,
        source,
        &[
            "start -> for i in r",
            "for i in r -next> if i",
            "if i -yes> break",
            "if i -no> for i in r",
            "for i in r -done> none",
            "break -> end",
            "none -> end",
        ],
    );
}

#[test]
fn labels_and_do_while() {
    let source = "o: while (a) { do { continue o } while (b) }";
    check(
        JavaScript,
        source,
        &[
            "start -> while (a)",
            "while (a) -yes> do",
            "do -> continue o",
            "continue o -> while (a)",
            "while (b) -yes> do",
            "while (b) -no> while (a)",
            "while (a) -no> end",
        ],
    );
}

#[test]
fn a_switch_falls_through_and_a_match_does_not() {
    check(
        JavaScript,
        "switch (n) { case 1: x; case 2: break; default: z }",
        &[
            "start -> switch (n)",
            "switch (n) -case 1> x",
            "x -> break",
            "switch (n) -case 2> break",
            "switch (n) -default> z",
            "break -> end",
            "z -> end",
        ],
    );
    check(
        Python,
        "match n:\n  case 1: x\n  case 2: y",
        &[
            "start -> match n",
            "match n -case 1> x",
            "match n -case 2> y",
            "match n -otherwise> end",
            "x -> end",
            "y -> end",
        ],
    );
}

#[test]
fn a_return_passes_through_finally_in_its_functions_own_chart() {
    let source =
        "def f():\n  try:\n    return 1\n  except E:\n    raise\n  finally:\n    close\n  never";
    check(
        Python,
        source,
        &[
            "start -> def f()",
            "def f() -> end",
            "def f() -> try",
            "try -> return 1",
            "try -error> except E",
            "except E -> raise",
            "return 1 -> finally",
            "raise -> finally",
            "finally -> close",
            "close -> end",
            "close -> end",
            "never -> end",
        ],
    );
}

#[test]
fn the_tree_shows_roles_and_errors() {
    let analysis = analyze(Python, "x = 1 + 名").unwrap();
    assert!(
        analysis
            .syntax_tree
            .ends_with("left: integer 1\n        operator: +\n        right: identifier 名"),
        "{}",
        analysis.syntax_tree
    );
    assert_eq!(analyze(Python, "if x:\nprint 'a'").unwrap().syntax_errors.len(), 2);
    assert_eq!(analyze(JavaScript, "\nf(1;").unwrap().syntax_errors, ["line 2: expected )"]);
    assert_eq!(
        analyze(Python, &format!("{}1{}", "(".repeat(500), ")".repeat(500))).unwrap_err().code,
        api::Code::LimitExceeded
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), ..Default::default() })]

    #[test]
    fn any_text_gives_a_chart_whose_labels_stay_labels(
        parts in prop::collection::vec(prop::sample::select(&[
            "if ", "else", "for ", "while ", "try", "catch", "finally", "break", "def f()", "switch (a)", "case 1", "do ", "(", ")",
            "{", "}", ":", ";", "\n", "\n  ", "x", "\"", "<b>", "`", "é", "#", "-->",
        ][..]), 0..24),
    ) {
        for grammar in [Python, JavaScript] {
            for line in analyze(grammar, &parts.concat()).unwrap().mermaid.lines() {
                prop_assert!([0, 2].contains(&line.matches('"').count()) && !line.contains(['<', '`']), "{}", line);
            }
        }
    }
}
