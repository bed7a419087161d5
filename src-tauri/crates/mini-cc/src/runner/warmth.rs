//! Decides from a program's text whether a warm worker would run it just as a fresh one would.
//! A wrong guess towards the slower way costs only time.

use std::sync::LazyLock;

use api::Language;
use regex::Regex;

use crate::interpreter::Interpreter;

/// Slow to import, and safe to fork afterwards.
const PRELOADABLE: [&str; 5] = ["numpy", "pandas", "matplotlib.pyplot", "seaborn", "sympy"];

#[derive(Debug, PartialEq)]
pub enum Need {
    /// A waiting worker, with these modules imported.
    Warm(Vec<&'static str>),
    Fresh,
    /// It asks where its own file is, or imports from beside it, so that has to be the working folder.
    Folder,
}

pub fn need(language: Language, code: &str, interpreter: &Interpreter) -> Need {
    let mentions = |words: &[&str]| words.iter().any(|word| code.contains(word));
    match language {
        _ if interpreter.engine.is_some() => Need::Fresh,
        Language::Python if mentions(&["__file__", "argv[0]"]) => Need::Folder,
        // A forked worker has no right to its own entry in /proc.
        Language::Python if mentions(&["/proc", "psutil"]) => Need::Fresh,
        // Libraries read their variables as they are imported.
        Language::Python if mentions(&["environ", "putenv"]) => Need::Warm(Vec::new()),
        Language::Python => Need::Warm(preloads(code, &interpreter.packages)),
        Language::JavaScript
            if mentions(&[
                "__dirname",
                "__filename",
                "import.meta",
                "argv[1]",
                "require.",
                "createRequire",
            ]) || imports_files(code, &interpreter.built_in_modules) =>
        {
            Need::Folder
        }
        Language::JavaScript => Need::Warm(Vec::new()),
        Language::Ruby if mentions(&["__dir__", "__FILE__", "require_relative"]) => Need::Folder,
        _ => Need::Fresh,
    }
}

fn preloads(code: &str, installed: &[String]) -> Vec<&'static str> {
    let statements = || code.split(['\n', ';']).map(str::trim_start);
    let imported = |package: &str| {
        let mut imports =
            statements().filter(|line| line.starts_with("import ") || line.starts_with("from "));
        imports.any(|line| {
            line.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == package)
        })
    };
    let is_wanted = |module: &&str| {
        let package = module.split('.').next().unwrap_or(module);
        installed.iter().any(|entry| entry.split(' ').next() == Some(package)) && imported(package)
    };
    PRELOADABLE.into_iter().filter(is_wanted).collect()
}

fn imports_files(code: &str, built_in: &[String]) -> bool {
    static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
        let (call, statement) = (
            r#"(?:require|import)\s*\(\s*(?:["']([^"']*)["']\s*\))?"#,
            r#"(?:from|import)\s*["']([^"']*)["']"#,
        );
        Regex::new(&format!(r"(?-u:\b)(?:{call}|{statement})")).expect("the pattern is fixed")
    });
    let is_built_in =
        |name: &str| name.starts_with("node:") || built_in.iter().any(|known| known == name);
    IMPORT
        .captures_iter(code)
        .any(|found| !found.get(1).or(found.get(2)).is_some_and(|name| is_built_in(name.as_str())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_installed_and_imported_packages_are_preloaded() {
        let installed =
            ["pandas 2.0".to_owned(), "matplotlib 3.0".to_owned(), "numpy 2.0".to_owned()];
        let code = "import os, pandas as pd; from matplotlib import pyplot\n  import sympy\nprint('import numpy')";
        assert_eq!(preloads(code, &installed), ["pandas", "matplotlib.pyplot"]);
    }

    #[test]
    fn anything_but_nodes_own_modules_may_be_a_file() {
        for (code, expected) in [
            ("require('fs'); import os from 'node:os'; Array.from('abc')", false),
            ("require('./helper')", true),
            ("import _ from \"lodash\"", true),
            ("await import(name)", true),
            ("require('fs' + suffix)", true),
        ] {
            assert_eq!(imports_files(code, &["fs".into()]), expected, "{code}");
        }
    }
}
