//! A tree's Seatbelt profile. Paths are parameters, so no part of one is ever read as a rule.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

pub struct Profile<'a> {
    /// Resolved, as are those to write.
    pub read: &'a [PathBuf],
    pub write: &'a [PathBuf],
    pub network: bool,
    /// The name by which its keeper knows the tree's processes.
    pub mark: &'a str,
}

impl Profile<'_> {
    /// What `sandbox-exec` takes before the program.
    pub fn arguments(&self) -> Vec<OsString> {
        let mut rules = String::from(include_str!("base.sb"));
        if self.network {
            rules += include_str!("network.sb");
        }
        let mut arguments = Vec::from(define("MARK", self.mark.as_ref()));
        let mut for_each = |paths: &[PathBuf], kind: &str, rule: fn(&str) -> String| {
            for (number, path) in paths.iter().enumerate() {
                let name = format!("{kind}_{number}");
                rules += &rule(&format!("(param \"{name}\")"));
                arguments.extend(define(&name, path.as_ref()));
            }
        };
        for_each(self.read, "READ", |path| {
            format!("(allow file-read* file-map-executable (subpath {path}))\n")
        });
        for_each(self.write, "WRITE", |path| {
            format!(
                "(allow file-read* file-map-executable file-write* file-link (subpath {path}))\n"
            )
        });
        // Or code could put a link in a folder's place, and be given its target next time.
        for_each(self.write, "KEEP", |path| format!("(deny file-write-unlink (literal {path}))\n"));
        arguments.extend(["-p".into(), rules.into(), "--".into()]);
        arguments
    }
}

fn define(name: &str, value: &OsStr) -> [OsString; 2] {
    ["-D".into(), [name.as_ref(), value].join(OsStr::new("="))]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The definitions, and the rules without their comments.
    fn parts(read: &str, write: &str, network: bool) -> (Vec<String>, String) {
        let profile =
            Profile { read: &[read.into()], write: &[write.into()], network, mark: "cell.1" };
        let arguments = profile.arguments().into_iter().map(|it| it.into_string().unwrap());
        let arguments = Vec::from_iter(arguments);
        let [definitions @ .., flag, rules, end] = &arguments[..] else { panic!("{arguments:?}") };
        assert_eq!([flag, end], ["-p", "--"]);
        assert!(definitions.iter().step_by(2).all(|flag| flag == "-D"));
        let rules = rules.lines().filter(|line| !line.is_empty() && !line.starts_with(';'));
        (definitions.iter().skip(1).step_by(2).cloned().collect(), Vec::from_iter(rules).join("\n"))
    }

    #[test]
    fn paths_stay_data() {
        for path in ["/a b/漢字", "/a\"))\n(allow default)", "/back\\slash\\", "/a=b;c", "/-p"] {
            let (definitions, rules) = parts("/read", path, false);
            let [write, keep] = ["WRITE_0", "KEEP_0"].map(|name| format!("{name}={path}"));
            assert_eq!(definitions, ["MARK=cell.1", "READ_0=/read", &write, &keep]);
            assert_eq!(rules, parts(path, "/write", false).1);
        }
    }

    #[test]
    fn every_rule_is_closed_and_every_parameter_defined() {
        let (definitions, rules) = parts("/read", "/write", true);
        for rule in rules.replace("\n  ", " ").lines() {
            let unquoted: String = rule.split('"').step_by(2).collect();
            assert_eq!(unquoted.matches('(').count(), unquoted.matches(')').count(), "{rule}");
        }
        let used = rules.split("(param \"").skip(1).map(|rest| rest.split('"').next());
        assert!(used.eq(definitions.iter().map(|definition| definition.split('=').next())));
    }

    #[test]
    fn only_what_is_granted_is_open() {
        let (_, rules) = parts("/read", "/write", false);
        assert!(rules.starts_with("(version 1)\n(deny default)\n"));
        let writing = Vec::from_iter(rules.lines().filter(|rule| rule.contains("file-write*")));
        assert!(matches!(writing[..], [rule] if rule.contains("WRITE_0")), "{writing:?}");
        assert!(rules.ends_with("(deny file-write-unlink (literal (param \"KEEP_0\")))"));
        assert!(!rules.contains("network"));
        assert!(parts("/read", "/write", true).1.contains("(allow network-outbound (remote ip"));
    }
}
