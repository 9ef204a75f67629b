//! What each client calls its files, and how it wants a server described.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::edit::{Setting, Syntax, is_valid};
use crate::receipt::UserFile;
use crate::{NAME, Scope, Site};

/// Codex reads it in place of `AGENTS.md`.
const CODEX_OVERRIDE: &str = "AGENTS.override.md";

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    serde::Serialize,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Client {
    Claude,
    Cursor,
    Vscode,
    Codex,
    Gemini,
    /// Now called Devin Desktop.
    #[strum(to_string = "windsurf", serialize = "devin")]
    Windsurf,
    /// Windsurf's older agent.
    Cascade,
    Opencode,
    ClaudeDesktop,
}

fn folder_in(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute())
}

/// One text, or those of a list.
fn texts(value: &Value) -> impl Iterator<Item = String> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().filter_map(Value::as_str).map(str::to_owned)
}

impl Site {
    fn dot_config(&self) -> PathBuf {
        folder_in("XDG_CONFIG_HOME").unwrap_or_else(|| self.home.join(".config"))
    }

    /// Where desktop programs keep their settings.
    fn application_data(&self) -> PathBuf {
        match std::env::consts::OS {
            "macos" => self.home.join("Library/Application Support"),
            "windows" => folder_in("APPDATA").unwrap_or_else(|| self.home.join("AppData/Roaming")),
            _ => self.dot_config(),
        }
    }

    /// A program from an MSIX package keeps its folder there in a private copy.
    fn packaged_data(&self, name: &str) -> Option<PathBuf> {
        let local = folder_in("LOCALAPPDATA").unwrap_or_else(|| self.home.join("AppData/Local"));
        let packages = cfg!(windows).then(|| local.join("Packages").read_dir())?.ok()?.flatten();
        let own = packages
            .filter(|one| one.file_name().to_string_lossy().starts_with(&format!("{name}_")));
        own.map(|one| one.path().join("LocalCache/Roaming").join(name)).find(|data| data.is_dir())
    }
}

impl Client {
    pub const ALL: &[Client] = <Client as strum::VariantArray>::VARIANTS;

    fn user_folder(self, site: &Site) -> PathBuf {
        match self {
            Client::Claude => {
                folder_in("CLAUDE_CONFIG_DIR").unwrap_or_else(|| site.home.join(".claude"))
            }
            Client::Cursor => site.home.join(".cursor"),
            Client::Vscode => site.application_data().join("Code/User"),
            Client::Codex => folder_in("CODEX_HOME").unwrap_or_else(|| site.home.join(".codex")),
            Client::Gemini => {
                folder_in("GEMINI_CLI_HOME").unwrap_or_else(|| site.home.clone()).join(".gemini")
            }
            Client::Windsurf if cfg!(windows) => site.application_data().join("devin"),
            Client::Windsurf => site.dot_config().join("devin"),
            Client::Cascade => site.home.join(".codeium/windsurf"),
            Client::Opencode => site.dot_config().join("opencode"),
            Client::ClaudeDesktop => site
                .packaged_data("Claude")
                .unwrap_or_else(|| site.application_data().join("Claude")),
        }
    }

    pub fn is_on_machine(self, site: &Site) -> bool {
        let program = match self {
            Client::Vscode => "code".to_owned(),
            Client::Windsurf => "devin".to_owned(),
            Client::Cascade => "windsurf".to_owned(),
            _ => self.to_string(),
        };
        self.user_folder(site).is_dir() || which::which(program).is_ok()
    }

    /// Started from a desktop, it has neither the shell's PATH nor its folder.
    pub(crate) fn is_desktop(self) -> bool {
        !matches!(self, Client::Claude | Client::Codex | Client::Gemini | Client::Opencode)
    }

    pub(crate) fn has_project_config(self) -> bool {
        !matches!(self, Client::Cascade | Client::ClaudeDesktop)
    }

    pub(crate) fn config_file(self, site: &Site, scope: Scope) -> Option<PathBuf> {
        let (in_project, in_folder) = match self {
            Client::Claude => (".mcp.json", ".claude.json"),
            Client::Cursor => (".cursor/mcp.json", "mcp.json"),
            Client::Vscode => (".vscode/mcp.json", "mcp.json"),
            Client::Codex => (".codex/config.toml", "config.toml"),
            Client::Gemini => (".gemini/settings.json", "settings.json"),
            Client::Windsurf => (".devin/mcp_config.json", "mcp_config.json"),
            Client::Cascade => ("", "mcp_config.json"),
            Client::Opencode => ("opencode.json", "opencode.json"),
            Client::ClaudeDesktop => ("", "claude_desktop_config.json"),
        };
        let file = match scope {
            Scope::Project => {
                site.root.as_ref().filter(|_| self.has_project_config())?.join(in_project)
            }
            Scope::User if self == Client::Claude && folder_in("CLAUDE_CONFIG_DIR").is_none() => {
                site.home.join(in_folder)
            }
            Scope::User => self.user_folder(site).join(in_folder),
        };
        Some(
            Some(file.with_extension("jsonc"))
                .filter(|other| self == Client::Opencode && other.exists())
                .unwrap_or(file),
        )
    }

    /// It reads the first of these that it finds.
    pub(crate) fn rules_files(self, site: &Site, scope: Scope) -> Vec<PathBuf> {
        let chosen = self.chosen_rules(site, scope);
        let names: &[&str] = match (self, scope) {
            (Client::Claude, Scope::Project) => &["CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"],
            (Client::Opencode, Scope::Project) => &["AGENTS.md", "CLAUDE.md"],
            (Client::Cursor, Scope::Project) => &[".cursor/rules/graphflow.mdc"],
            (Client::Vscode, Scope::Project) => &[".github/copilot-instructions.md"],
            (Client::Codex, _) => &[CODEX_OVERRIDE, "AGENTS.md"],
            (Client::Cascade, Scope::Project) | (Client::Windsurf | Client::Opencode, _) => {
                &["AGENTS.md"]
            }
            (Client::Claude, Scope::User) => &["CLAUDE.md"],
            (Client::Gemini, _) if !chosen.is_empty() => {
                &Vec::from_iter(chosen.iter().map(String::as_str))
            }
            (Client::Gemini, _) => &["GEMINI.md"],
            _ => &[],
        };
        let folder =
            if scope == Scope::User { Some(self.user_folder(site)) } else { site.root.clone() };
        let files = folder.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
        // An override is the user's to make.
        files
            .filter(|file| {
                !file.ends_with(CODEX_OVERRIDE) || file.metadata().is_ok_and(|own| own.len() > 0)
            })
            .collect()
    }

    /// The names that Gemini's settings give in place of `GEMINI.md`.
    fn chosen_rules(self, site: &Site, scope: Scope) -> Vec<String> {
        let named =
            [scope, Scope::User].into_iter().filter(|_| self == Client::Gemini).find_map(|scope| {
                let settings = self.settings(site, scope)?;
                settings.pointer("/context/fileName").or(settings.get("contextFileName")).cloned()
            });
        let is_plain = |name: &String| name.ends_with(".md") && !name.contains(['/', '\\']);
        texts(&named.unwrap_or_default()).filter(is_plain).collect()
    }

    fn settings(self, site: &Site, scope: Scope) -> Option<Value> {
        let within = site.root.as_deref().filter(|_| scope == Scope::Project);
        let file = UserFile::read(site, &self.config_file(site, scope)?, within).ok()?;
        Syntax::Json.parse(&file.text).ok()
    }

    /// Why the client would not start `entry`, though it is sound, and how to mend that.
    pub(crate) fn obstacle(
        self,
        site: &Site,
        scope: Scope,
        entry: &Value,
    ) -> Option<(&'static str, &'static str)> {
        let needs_folder =
            Client::command_in(entry).iter().any(|word| word.contains("${workspaceFolder}"));
        let is_barred = |settings: Value| {
            let (allowed, excluded) = (&settings["mcp"]["allowed"], &settings["mcp"]["excluded"]);
            texts(excluded).any(|name| name == NAME)
                || (allowed.is_array() && texts(allowed).all(|name| name != NAME))
        };
        match self {
            Client::Vscode | Client::Cursor if scope == Scope::User && needs_folder => Some((
                "`${workspaceFolder}` in a user's config fails with no folder open, or with several",
                "install it again with --user",
            )),
            Client::Gemini
                if [Scope::Project, Scope::User]
                    .into_iter()
                    .filter_map(|scope| self.settings(site, scope))
                    .any(is_barred) =>
            {
                Some((
                    "`mcp.allowed` or `mcp.excluded` in its settings shuts the server out",
                    "allow `graphflow` there",
                ))
            }
            _ => None,
        }
    }

    /// The project's is the one that is not committed.
    pub(crate) fn hook_file(self, site: &Site, scope: Scope) -> Option<PathBuf> {
        match scope {
            _ if self != Client::Claude => None,
            Scope::Project => Some(site.root.as_ref()?.join(".claude/settings.local.json")),
            Scope::User => Some(self.user_folder(site).join("settings.json")),
        }
    }

    /// Whether it reads this JSON, as far as is known.
    pub(crate) fn accepts(self, text: &str) -> bool {
        match self {
            Client::Claude | Client::ClaudeDesktop => is_valid(text, false, false),
            Client::Gemini => is_valid(text, true, false),
            _ => true,
        }
    }

    pub(crate) fn servers_key(self) -> &'static str {
        match self {
            Client::Vscode => "servers",
            Client::Codex => "mcp_servers",
            Client::Opencode => "mcp",
            _ => "mcpServers",
        }
    }

    /// The others tell the server of the project themselves, or start it there.
    pub(crate) fn arguments(self, site: &Site, scope: Scope) -> Vec<String> {
        let root = match (self, scope) {
            (Client::Cursor | Client::Vscode, Scope::Project) => Some("${workspaceFolder}".into()),
            (Client::Windsurf, Scope::Project) | (Client::Cascade | Client::ClaudeDesktop, _) => {
                site.root.as_deref().map(Path::to_string_lossy)
            }
            _ => None,
        };
        ["mcp".to_owned()]
            .into_iter()
            .chain(root.into_iter().flat_map(|root| ["--root".to_owned(), root.into_owned()]))
            .collect()
    }

    /// `command` is the program and its arguments.
    pub(crate) fn server(self, command: &[String]) -> Setting {
        let value = match self {
            Client::Opencode => json!({ "type": "local", "command": command }),
            Client::Claude | Client::Vscode => {
                json!({ "type": "stdio", "command": command[0], "args": command[1..] })
            }
            _ => json!({ "command": command[0], "args": command[1..] }),
        };
        Setting::Server { table: self.servers_key(), value }
    }

    /// The program and the arguments of an entry.
    pub(crate) fn command_in(entry: &Value) -> Vec<String> {
        texts(&entry["command"]).chain(texts(&entry["args"])).collect()
    }

    pub(crate) fn next_step(self, scope: Scope) -> &'static str {
        match (self, scope) {
            (Client::Claude, Scope::Project) => {
                "Start Claude Code here, and approve the server when it asks."
            }
            (Client::Codex, Scope::Project) => {
                "Start Codex here. It reads this config only in a project that you trust."
            }
            (Client::Gemini, _) => {
                "Start Gemini CLI. It runs servers only in a folder that you trust."
            }
            (Client::ClaudeDesktop | Client::Cascade, _) => {
                "Restart it. It has one config for all projects, which names this one."
            }
            _ => "Restart it, and turn the server on if it asks.",
        }
    }
}
