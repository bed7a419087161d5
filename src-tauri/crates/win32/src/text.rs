//! Command lines and environments, as the text that `CreateProcessW` takes.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io;

/// The line that the C runtime splits back into `program` and `args`.
pub fn command_line(program: impl AsRef<OsStr>, args: &[impl AsRef<str>]) -> io::Result<OsString> {
    let (program, name) = (program.as_ref(), program.as_ref().to_string_lossy());
    // Windows hands a batch file to cmd, which splits by other rules.
    if !name.to_ascii_lowercase().ends_with(".exe") || name.contains('"') {
        return Err(io::Error::other(format!("{name} is not an .exe file")));
    }
    // The first word has no escapes.
    let mut line = OsString::from_iter(["\"".as_ref(), program, "\"".as_ref()]);
    args.iter().for_each(|arg| line.push(format!(" {}", quote(arg.as_ref()))));
    without_nul(line)
}

/// Backslashes stand for themselves, except before a quote, where each must be doubled.
fn quote(argument: &str) -> String {
    let before_quote = |part: &str| format!("{part}{}", &part[part.trim_end_matches('\\').len()..]);
    format!("\"{}\"", Vec::from_iter(argument.split('"').map(before_quote)).join("\\\""))
}

/// Sorted without regard to case, as Windows requires, and the last of a name wins. Each entry ends
/// with a NUL, and the string's own NUL will end the block.
pub fn environment_block(
    variables: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>,
) -> io::Result<OsString> {
    let mut entries = BTreeMap::new();
    for (name, value) in variables {
        let entry = OsString::from_iter([name.as_ref(), "=".as_ref(), value.as_ref()]);
        let name = name.as_ref().to_string_lossy();
        if name.is_empty() || name.contains('=') {
            return Err(io::Error::other(format!("{name:?} cannot name a variable")));
        }
        entries.insert(name.to_uppercase(), without_nul(entry)?);
    }
    Ok(entries.values().flat_map(|entry| [entry, OsStr::new("\0")]).collect())
}

fn without_nul(text: OsString) -> io::Result<OsString> {
    if text.as_encoded_bytes().contains(&0) {
        Err(io::Error::other("an argument or variable holds a NUL"))
    } else {
        Ok(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_stay_data() {
        for (argument, quoted) in [
            ("", r#""""#),
            ("a b\t漢字", "\"a b\t漢字\""),
            (r"\\host\a\\b", r#""\\host\a\\b""#),
            (r"C:\my folder\", r#""C:\my folder\\""#),
            (r#"a" "b"#, r#""a\" \"b""#),
            (r#"a\"b\\""#, r#""a\\\"b\\\\\"""#),
            ("%PATH% & ^x", r#""%PATH% & ^x""#),
        ] {
            let line = command_line(r"C:\Program Files\питон.EXE", &[argument, "next"]);
            assert_eq!(line.unwrap(), *format!(r#""C:\Program Files\питон.EXE" {quoted} "next""#));
        }
    }

    #[test]
    fn what_cannot_be_passed_whole_is_refused() {
        for program in [r"C:\shim.cmd", r"C:\shim.bat. ", r#"C:\a" "b.exe"#, "C:\\a.bat\0.exe"] {
            assert!(command_line(program, &[""; 0]).is_err(), "{program}");
        }
        assert!(command_line("a.exe", &["a\0b"]).is_err());
        for variable in [("", "a"), ("A=B", "c"), ("A", "b\0C=d")] {
            assert!(environment_block([variable]).is_err(), "{variable:?}");
        }
    }

    #[test]
    fn an_environment_is_sorted_and_has_each_name_once() {
        let variables =
            [("_x", "1"), ("Path", "old"), ("b", "=\"漢 字\\"), ("PATH", ""), ("A", "2")];
        assert_eq!(environment_block(variables).unwrap(), "A=2\0b==\"漢 字\\\0PATH=\0_x=1\0");
    }
}
