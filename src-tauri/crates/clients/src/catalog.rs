//! The clients that MCP Tray installs into. docs/clients.md lists their files.

use std::path::PathBuf;

use crate::client::{Client, Shape};
use crate::places::{Os, Places};

const STANDARD: Shape = Shape {
    section: "mcpServers",
    is_list: false,
    has_projects: false,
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
    shape: STANDARD,
    placeholders: &[],
    allows_comments: false,
    overwriter: None,
    passes_all_variables: false,
    not_covered: "",
};

pub const CLIENTS: &[Client] = &[
    Client {
        id: "claude-desktop",
        name: "Claude Desktop",
        places: claude_desktop_places,
        overwriter: Some(is_claude_desktop),
        not_covered: "Extensions and connectors added inside Claude Desktop are not in this file, so their calls are not on record.",
        ..PLAIN
    },
    Client {
        id: "claude-code",
        name: "Claude Code",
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
        places: |at| vec![at.home(".cursor/mcp.json")],
        placeholders: &["${"],
        not_covered: "Servers in a project's .cursor/mcp.json are not on record.",
        ..PLAIN
    },
    Client {
        id: "vscode",
        name: "VS Code",
        places: |at| {
            let portable = at.named("VSCODE_PORTABLE").map(|it| it.join("user-data"));
            let usual =
                || at.named("VSCODE_APPDATA").unwrap_or_else(|| at.application_data()).join("Code");
            vec![portable.unwrap_or_else(usual).join("User/mcp.json")]
        },
        shape: Shape { section: "servers", extra: &[("type", "stdio")], ..STANDARD },
        placeholders: &["${"],
        allows_comments: true,
        passes_all_variables: true,
        not_covered: "Servers of other profiles, of a workspace, of extensions, or in ~/.copilot/mcp-config.json are not on record.",
        ..PLAIN
    },
    Client {
        id: "zed",
        name: "Zed",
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
        places: |at| vec![at.named_or("CODEX_HOME", ".codex").join("config.toml")],
        shape: Shape { section: "mcp_servers", ..STANDARD },
        allows_comments: true,
        not_covered: "Servers in a project's .codex/config.toml are not on record.",
        ..PLAIN
    },
    Client {
        id: "cline",
        name: "Cline",
        places: |at| {
            let data = at
                .named("CLINE_DATA_DIR")
                .unwrap_or_else(|| at.named_or("CLINE_DIR", ".cline").join("data"));
            vec![
                at.named("CLINE_MCP_SETTINGS_PATH")
                    .unwrap_or(data.join("settings/cline_mcp_settings.json")),
            ]
        },
        // Without a timeout, its CLI gives a server 3 s to start.
        shape: Shape { extra: &[("timeout", "60")], ..STANDARD },
        placeholders: &["${"],
        ..PLAIN
    },
    Client {
        id: "gemini",
        name: "Gemini CLI",
        places: |at| vec![at.named_or("GEMINI_CLI_HOME", "").join(".gemini/settings.json")],
        placeholders: &["$"],
        allows_comments: true,
        not_covered: "Servers from extensions, or in a project's settings, are not on record.",
        ..PLAIN
    },
    Client {
        id: "windsurf",
        name: "Windsurf",
        places: |at| {
            let devin =
                if let Os::Windows = at.os { at.application_data() } else { at.home(".config") };
            vec![devin.join("devin/mcp_config.json"), at.home(".codeium/windsurf/mcp_config.json")]
        },
        placeholders: &["${"],
        not_covered: "If you have both the Devin and the older Windsurf file, only the one above is on record.",
        ..PLAIN
    },
    Client {
        id: "continue",
        name: "Continue",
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
        places: |at| {
            let folder = at.named_or("XDG_CONFIG_HOME", ".config").join("opencode");
            vec![folder.join("opencode.json"), folder.join("opencode.jsonc")]
        },
        shape: Shape {
            section: "mcp",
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
