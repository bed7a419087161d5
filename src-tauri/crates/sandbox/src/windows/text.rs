//! Command lines, environments and identities, as the text that Windows takes.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

type Variable = (String, String);

/// These name a tree's temp folder. No container starts without LOCALAPPDATA.
const PRIVATE_FOLDERS: [&str; 7] =
    ["APPDATA", "HOME", "LOCALAPPDATA", "TEMP", "TMP", "TMPDIR", "USERPROFILE"];

/// The line that the C runtime splits back into `program` and `args`.
pub fn command_line(program: &str, args: &[String]) -> io::Result<String> {
    // Windows hands a batch file to cmd, which splits by other rules.
    if !program.to_ascii_lowercase().ends_with(".exe") || program.contains('"') {
        return Err(io::Error::other(format!("{program} is not an .exe file")));
    }
    // The first word has no escapes.
    let words = [format!("\"{program}\"")].into_iter().chain(args.iter().map(|arg| quote(arg)));
    without_nul(Vec::from_iter(words).join(" "))
}

/// Backslashes stand for themselves, except before a quote, where each must be doubled.
fn quote(argument: &str) -> String {
    let before_quote = |part: &str| format!("{part}{}", &part[part.trim_end_matches('\\').len()..]);
    format!("\"{}\"", Vec::from_iter(argument.split('"').map(before_quote)).join("\\\""))
}

/// A program's own variables, and then those that its keeper sets.
pub fn variables(
    own: &[Variable],
    temp: &Path,
    system_root: &str,
    channel: usize,
) -> Vec<Variable> {
    let folders = PRIVATE_FOLDERS.map(|name| (name, temp.to_string_lossy().into_owned()));
    let system = [
        ("SystemRoot", system_root.into()),
        ("windir", system_root.into()),
        ("ComSpec", format!(r"{system_root}\System32\cmd.exe")),
        ("MCP_TRAY_CHANNEL_HANDLE", channel.to_string()),
    ];
    let added = folders.into_iter().chain(system).map(|(name, value)| (name.into(), value));
    own.iter().cloned().chain(added).collect()
}

/// Sorted without regard to case, as Windows requires, and the last of a name wins. Each entry ends
/// with a NUL, and the string's own NUL will end the block.
pub fn environment_block(variables: &[Variable]) -> io::Result<String> {
    let mut entries = BTreeMap::new();
    for (name, value) in variables {
        if name.is_empty() || name.contains('=') {
            return Err(io::Error::other(format!("{name:?} cannot name a variable")));
        }
        entries.insert(name.to_uppercase(), without_nul(format!("{name}={value}"))? + "\0");
    }
    Ok(entries.into_values().collect())
}

fn without_nul(text: String) -> io::Result<String> {
    if text.contains('\0') {
        Err(io::Error::other("an argument or variable holds a NUL"))
    } else {
        Ok(text)
    }
}

/// The SID of a capability that stands for `rights` to this one file or folder. It has the form of
/// Windows's named capabilities, with another hash, so that no app can ask for it by a name.
///
/// The entry moves with a folder, so a new folder at the old path, having a new id, gets another.
pub fn capability(path: &Path, file_id: u128, rights: u32) -> String {
    let mut hasher = blake3::Hasher::new_derive_key("mcp-tray sandbox capability");
    hasher.update(&file_id.to_le_bytes()).update(&rights.to_le_bytes());
    let hash = hasher.update(path.to_string_lossy().to_uppercase().as_bytes()).finalize();
    let parts =
        hash.as_bytes().as_chunks().0.iter().map(|&part| format!("-{}", u32::from_le_bytes(part)));
    format!("S-1-15-3-1024{}", String::from_iter(parts))
}

/// Without those that lie in another, whose entry they inherit.
pub fn outermost(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.sort();
    paths.dedup_by(|later, earlier| later.starts_with(earlier));
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pairs(pairs: &[(&str, &str)]) -> Vec<Variable> {
        pairs.iter().map(|&(name, value)| (name.into(), value.into())).collect()
    }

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
            let line =
                command_line(r"C:\Program Files\питон.EXE", &[argument.into(), "next".into()]);
            assert_eq!(line.unwrap(), format!(r#""C:\Program Files\питон.EXE" {quoted} "next""#));
        }
    }

    #[test]
    fn what_cannot_be_passed_whole_is_refused() {
        for program in [r"C:\shim.cmd", r"C:\shim.bat. ", r#"C:\a" "b.exe"#, "C:\\a.bat\0.exe"] {
            assert!(command_line(program, &[]).is_err(), "{program}");
        }
        assert!(command_line("a.exe", &["a\0b".into()]).is_err());
        for variable in [("", "a"), ("A=B", "c"), ("A", "b\0C=d")] {
            assert!(environment_block(&pairs(&[variable])).is_err(), "{variable:?}");
        }
    }

    #[test]
    fn an_environment_is_sorted_and_has_each_name_once() {
        let variables =
            pairs(&[("_x", "1"), ("Path", "old"), ("b", "=\"漢 字\\"), ("PATH", ""), ("A", "2")]);
        assert_eq!(environment_block(&variables).unwrap(), "A=2\0b==\"漢 字\\\0PATH=\0_x=1\0");
    }

    #[test]
    fn the_keepers_variables_win() {
        let own = pairs(&[("Temp", r"C:\Users\me"), ("TZ", "UTC")]);
        let block =
            environment_block(&variables(&own, r"C:\my cell".as_ref(), r"C:\Windows", 8)).unwrap();
        for entry in
            [r"TEMP=C:\my cell", r"LOCALAPPDATA=C:\my cell", r"SystemRoot=C:\Windows", "TZ=UTC"]
        {
            assert!(block.split('\0').any(|it| it == entry), "{block:?}");
        }
        assert!(!block.contains("Users"));
    }

    #[test]
    fn a_capability_stands_for_one_right_to_one_folder() {
        let of = |path: &str, id, rights| capability(path.as_ref(), id, rights);
        let sid = of(r"C:\Работа", 1, 1);
        let parts = sid.strip_prefix("S-1-15-3-1024-").unwrap().split('-');
        assert_eq!(parts.map(|part| part.parse::<u32>().unwrap()).collect::<Vec<_>>().len(), 8);
        assert_eq!(sid, of(r"c:\работа", 1, 1));
        assert!(
            ![of(r"C:\Other", 1, 1), of(r"C:\Работа", 2, 1), of(r"C:\Работа", 1, 2)].contains(&sid)
        );
    }

    #[test]
    fn a_path_within_another_needs_no_entry() {
        let paths = ["/py/Lib/site", "/py/Lib 2", "/py/Lib", "/py/Lib", "/py/Library"];
        assert_eq!(
            outermost(paths.map(PathBuf::from).into()),
            ["/py/Lib", "/py/Lib 2", "/py/Library"].map(PathBuf::from)
        );
    }
}
