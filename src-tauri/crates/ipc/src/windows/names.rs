//! What the pipe is called and who may open it, as text. Tested on every system.

pub fn pipe(home_key: &str, nonce: u64) -> String {
    format!(r"\\.\pipe\mcp-tray-{home_key}-{nonce:016x}")
}

/// A security descriptor in SDDL. The default one lets everyone read, and makes an elevated
/// program's objects the administrators' own.
pub fn private_to(user_sid: &str) -> String {
    format!("O:{user_sid}D:P(A;;GA;;;{user_sid})")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pipe_is_local_and_named_for_one_hub() {
        assert_eq!(pipe("0a1b", 255), r"\\.\pipe\mcp-tray-0a1b-00000000000000ff");
    }

    #[test]
    fn the_user_owns_the_pipe_and_has_its_only_entry() {
        assert_eq!(private_to("S-1-5-21-7-1001"), "O:S-1-5-21-7-1001D:P(A;;GA;;;S-1-5-21-7-1001)");
    }
}
