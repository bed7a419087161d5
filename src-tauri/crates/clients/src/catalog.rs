//! The clients that MCP Tray installs into. docs/clients.md lists their files.

use std::path::{Path, PathBuf};

use crate::client::{Client, Shape};
use crate::instance::OtherFile;
use crate::places::{Os, Places};

const STANDARD: Shape = Shape {
    section: "mcpServers",
    is_list: false,
    has_projects: false,
    inner_section: None,
    command: "command",
    args: Some("args"),
    needs_args: false,
    env: "env",
    extra: &[],
    new_file: &[],
};

const PLAIN: Client = Client {
    id: "",
    name: "",
    places: |_| Vec::new(),
    other_files: |_, _| Vec::new(),
    handshake_names: &[],
    shape: STANDARD,
    takes_remote: true,
    locks_file: false,
    placeholders: &[],
    allows_comments: false,
    overwriter: None,
    passes_all_variables: false,
    not_covered: "",
};

const OLD_WINDSURF: &str = ".codeium/windsurf/mcp_config.json";

pub const CLIENTS: &[Client] = &[
    Client {
        id: "claude-desktop",
        name: "Claude Desktop",
        handshake_names: &["claude-ai"],
        places: claude_desktop_places,
        takes_remote: false,
        overwriter: Some(is_claude_desktop),
        not_covered: "Extensions and connectors added inside Claude Desktop are not in this file, so their calls are not on record.",
        ..PLAIN
    },
    Client {
        id: "claude-code",
        name: "Claude Code",
        handshake_names: &["claude-code"],
        places: |at| vec![at.named_or("CLAUDE_CONFIG_DIR", "").join(".claude.json")],
        shape: Shape { has_projects: true, extra: &[("type", "stdio")], ..STANDARD },
        placeholders: &["${"],
        passes_all_variables: true,
        not_covered: "Servers from plugins, or in a project's .mcp.json, are not on record.",
        ..PLAIN
    },
    Client {
        id: "cursor",
        name: "Cursor",
        handshake_names: &["cursor"],
        places: |at| vec![at.home(".cursor/mcp.json")],
        placeholders: &["${"],
        not_covered: "Servers in a project's .cursor/mcp.json are not on record.",
        ..PLAIN
    },
    Client {
        id: "vscode",
        name: "VS Code",
        handshake_names: &["visual studio code", "code - oss"],
        places: |at| {
            let portable = at.named("VSCODE_PORTABLE").map(|it| it.join("user-data"));
            let usual =
                || at.named("VSCODE_APPDATA").unwrap_or_else(|| at.application_data()).join("Code");
            vec![portable.unwrap_or_else(usual).join("User/mcp.json")]
        },
        other_files: vscode_profiles,
        shape: Shape { section: "servers", extra: &[("type", "stdio")], ..STANDARD },
        placeholders: &["${"],
        allows_comments: true,
        passes_all_variables: true,
        not_covered: "Servers of a workspace or of extensions are not on record. Other profiles and GitHub Copilot have files of their own.",
        ..PLAIN
    },
    Client {
        id: "copilot",
        name: "GitHub Copilot",
        handshake_names: &["copilot", "visual studio code"],
        places: |at| vec![at.named_or("COPILOT_HOME", ".copilot").join("mcp-config.json")],
        placeholders: &["$"],
        not_covered: "VS Code and the Copilot CLI both read this file.",
        ..PLAIN
    },
    Client {
        id: "zed",
        name: "Zed",
        handshake_names: &["zed"],
        places: |at| {
            vec![match at.os {
                Os::Linux => at.application_data().join("zed/settings.json"),
                Os::Mac => at.home(".config/zed/settings.json"),
                Os::Windows => at.application_data().join("Zed/settings.json"),
            }]
        },
        shape: Shape { section: "context_servers", needs_args: true, ..STANDARD },
        allows_comments: true,
        passes_all_variables: true,
        not_covered: "Servers from extensions, or in a project's settings, are not on record.",
        ..PLAIN
    },
    Client {
        id: "codex",
        name: "Codex",
        handshake_names: &["codex"],
        places: |at| vec![at.named_or("CODEX_HOME", ".codex").join("config.toml")],
        shape: Shape { section: "mcp_servers", ..STANDARD },
        allows_comments: true,
        not_covered: "Servers in a project's .codex/config.toml are not on record.",
        ..PLAIN
    },
    Client {
        id: "cline",
        name: "Cline",
        handshake_names: &["cline"],
        places: |at| {
            let data = at
                .named("CLINE_DATA_DIR")
                .unwrap_or_else(|| at.named_or("CLINE_DIR", ".cline").join("data"));
            vec![
                at.named("CLINE_MCP_SETTINGS_PATH")
                    .unwrap_or(data.join("settings/cline_mcp_settings.json")),
            ]
        },
        locks_file: true,
        // Without a timeout, its CLI gives a server 3 s to start.
        shape: Shape { extra: &[("timeout", "60")], ..STANDARD },
        placeholders: &["${"],
        ..PLAIN
    },
    Client {
        id: "gemini",
        name: "Gemini CLI",
        handshake_names: &["gemini", "mcp-test-client"],
        places: |at| vec![at.named_or("GEMINI_CLI_HOME", "").join(".gemini/settings.json")],
        placeholders: &["$"],
        allows_comments: true,
        not_covered: "Servers from extensions, or in a project's settings, are not on record.",
        ..PLAIN
    },
    Client {
        id: "windsurf",
        name: "Windsurf",
        handshake_names: &["windsurf", "devin"],
        places: |at| {
            let devin =
                if let Os::Windows = at.os { at.application_data() } else { at.home(".config") };
            vec![devin.join("devin/mcp_config.json"), at.home(OLD_WINDSURF)]
        },
        other_files: |at, _| {
            vec![OtherFile {
                id: "old".into(),
                name: "older file".into(),
                file: at.home(OLD_WINDSURF),
            }]
        },
        placeholders: &["${"],
        ..PLAIN
    },
    Client {
        id: "continue",
        name: "Continue",
        handshake_names: &["continue"],
        places: |at| vec![at.named_or("CONTINUE_GLOBAL_DIR", ".continue").join("config.yaml")],
        shape: Shape {
            is_list: true,
            new_file: &[("name", "Local Config"), ("version", "1.0.0"), ("schema", "v1")],
            ..STANDARD
        },
        placeholders: &["${{"],
        allows_comments: true,
        not_covered: "Servers in mcpServers folders, or from blocks that it uses, are not on record.",
        ..PLAIN
    },
    Client {
        id: "opencode",
        name: "opencode",
        handshake_names: &["opencode"],
        places: |at| {
            let folder = at.named_or("XDG_CONFIG_HOME", ".config").join("opencode");
            vec![folder.join("opencode.json"), folder.join("opencode.jsonc")]
        },
        shape: Shape {
            section: "mcp",
            inner_section: Some("servers"),
            args: None,
            env: "environment",
            extra: &[("type", "local")],
            ..STANDARD
        },
        placeholders: &["{env:", "{file:"],
        allows_comments: true,
        passes_all_variables: true,
        not_covered: "Servers in a project's opencode.json, or in OPENCODE_CONFIG, are not on record.",
        ..PLAIN
    },
    Client {
        id: "goose",
        name: "goose",
        handshake_names: &["goose"],
        places: |at| {
            let usual = match at.os {
                Os::Windows => at.application_data().join("Block/goose/config"),
                _ => at.named_or("XDG_CONFIG_HOME", ".config").join("goose"),
            };
            vec![
                at.named("GOOSE_PATH_ROOT")
                    .map_or(usual, |it| it.join("config"))
                    .join("config.yaml"),
            ]
        },
        shape: Shape {
            section: "extensions",
            command: "cmd",
            needs_args: true,
            env: "envs",
            extra: &[
                ("name", Shape::KEY),
                ("type", "stdio"),
                ("enabled", "true"),
                ("description", "Through MCP Tray"),
            ],
            ..STANDARD
        },
        allows_comments: true,
        not_covered: "Its built-in extensions are not on record.",
        ..PLAIN
    },
    Client {
        id: "lm-studio",
        name: "LM Studio",
        handshake_names: &["lmstudio"],
        places: |at| {
            let pointer = std::fs::read_to_string(at.home(".lmstudio-home-pointer")).ok();
            let old = || Some(at.home(".cache/lm-studio")).filter(|it| it.is_dir());
            let folder = pointer.map(|it| at.home(it.trim())).or_else(old);
            vec![folder.unwrap_or_else(|| at.home(".lmstudio")).join("mcp.json")]
        },
        ..PLAIN
    },
];

fn claude_desktop_places(at: &Places) -> Vec<PathBuf> {
    let mut roots = Vec::new();
    if let (Os::Windows, Some(local)) = (at.os, at.named("LOCALAPPDATA")) {
        // The MSIX build sees its own package's folder in place of %APPDATA%.
        let packages = std::fs::read_dir(local.join("Packages")).into_iter().flatten().flatten();
        let claude =
            packages.filter(|package| package.file_name().to_string_lossy().starts_with("Claude_"));
        roots.extend(claude.map(|package| package.path().join("LocalCache").join("Roaming")));
    }
    roots.push(at.application_data());
    roots.into_iter().map(|root| root.join("Claude").join("claude_desktop_config.json")).collect()
}

fn vscode_profiles(_: &Places, main: &Path) -> Vec<OtherFile> {
    #[derive(serde::Deserialize)]
    struct Profile {
        location: String,
        name: String,
    }
    let storage =
        std::fs::read(main.with_file_name("globalStorage/storage.json")).unwrap_or_default();
    let storage: serde_json::Value = serde_json::from_slice(&storage).unwrap_or_default();
    let listed = storage["userDataProfiles"].as_array().into_iter().flatten();
    let profiles = listed.filter_map(|it| serde_json::from_value(it.clone()).ok());
    let file = |Profile { location, name }| OtherFile {
        file: main.with_file_name("profiles").join(&location).join("mcp.json"),
        id: location.replace(|c: char| !c.is_ascii_alphanumeric(), "-"),
        name,
    };
    profiles.map(file).collect()
}

/// Claude Code's program is called `claude` too, so the folder has to tell them apart.
fn is_claude_desktop(path: &str) -> bool {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    match name {
        "claude-desktop" => true,
        "electron" => folder.contains("/claude-desktop"),
        "claude" => {
            folder.ends_with("/claude.app/contents/macos") || folder.contains("/claude-desktop")
        }
        "claude.exe" => {
            folder.contains("/anthropicclaude") || folder.contains("/windowsapps/claude_")
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use api::Environment;

    use super::*;

    #[test]
    fn claude_desktops_file_on_each_system() {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path();
        let mut env: Environment = [
            ("HOME", home.into()),
            ("APPDATA", home.join("Roaming")),
            ("LOCALAPPDATA", home.join("Local")),
        ]
        .into_iter()
        .collect();
        let check = |os, env: &Environment, folder: &str| {
            let expected = home.join(folder).join("Claude/claude_desktop_config.json");
            assert_eq!(CLIENTS[0].config_file_on(os, env), expected);
        };
        check(Os::Linux, &env, ".config");
        check(Os::Mac, &env, "Library/Application Support");
        check(Os::Windows, &env, "Roaming");

        let packaged = "Local/Packages/Claude_abc123/LocalCache/Roaming";
        std::fs::create_dir_all(home.join(packaged).join("Claude")).unwrap();
        std::fs::create_dir_all(home.join("Roaming/Claude")).unwrap();
        check(Os::Windows, &env, packaged);
        env.set("XDG_CONFIG_HOME", home.join("elsewhere"));
        check(Os::Linux, &env, "elsewhere");
    }

    #[test]
    fn claude_desktop_is_told_from_claude_code() {
        for (path, expected) in [
            ("/applications/claude.app/contents/macos/claude", true),
            ("c:/users/me/appdata/local/anthropicclaude/app-1.0/claude.exe", true),
            ("c:/program files/windowsapps/claude_1.0_x64__abc/app/claude.exe", true),
            ("/usr/lib/claude-desktop/node_modules/electron/dist/electron", true),
            ("/usr/bin/claude-desktop", true),
            ("/home/me/.local/bin/claude", false),
            ("c:/users/me/.local/bin/claude.exe", false),
        ] {
            assert_eq!(is_claude_desktop(path), expected, "{path}");
        }
    }
}
