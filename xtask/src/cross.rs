//! Checks the Windows and macOS code from Linux.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell::{cargo, command, output, root, run, target};
use crate::{setup, wine};

pub const WINDOWS: &str = "x86_64-pc-windows-gnu";
const MACOS: &str = "aarch64-apple-darwin";
const PACKAGES: &[&str] = &["gcc-mingw-w64-x86-64-win32"];
const CONDA_VERSION: &str = "1.96.0";
const CONDA_PACKAGES: &[&str] =
    &["rust", "rust-src", "rust-std-x86_64-unknown-linux-gnu", "rust-std-aarch64-apple-darwin"];

/// Other systems check their own code as they build it.
pub const IS_POSSIBLE: bool = cfg!(all(target_os = "linux", target_arch = "x86_64"));

/// The app embeds `ui/dist`, which must have been built.
pub fn check() -> Result<()> {
    anyhow::ensure!(IS_POSSIBLE, "the checks for other systems run on x86-64 Linux");
    setup::system_packages(PACKAGES)?;
    let toolchain = Toolchain::install()?;
    for system in [WINDOWS, MACOS] {
        let everything = ["--workspace", "--all-targets", "--", "-D", "warnings"];
        run(toolchain.cargo("clippy", system)?.args(everything))?;
    }
    wine::test(&toolchain)
}

/// Apart from the native build, which another compiler or other variables would invalidate.
pub fn folder() -> PathBuf {
    target().join("cross")
}

pub enum Toolchain {
    Rustup,
    /// For where rustup cannot add targets. Its standard library for Windows is built from source.
    Conda(PathBuf),
}

impl Toolchain {
    fn install() -> Result<Self> {
        let prefix = folder().join("toolchain");
        let stamp = prefix.join(format!(".installed-{CONDA_VERSION}"));
        if stamp.exists() {
            return Ok(Self::Conda(prefix));
        }
        if output(command("rustup").args(["target", "add", WINDOWS, MACOS])).is_some() {
            return Ok(Self::Rustup);
        }
        // Without their dependencies, which are a C toolchain that the system has already.
        run(command("micromamba")
            .args(["create", "--yes", "--quiet", "--no-deps", "--override-channels"])
            .args(["--channel", "conda-forge", "--prefix"])
            .arg(&prefix)
            .args(CONDA_PACKAGES.iter().map(|package| format!("{package}={CONDA_VERSION}"))))
        .with_context(|| format!("`rustup target add {WINDOWS} {MACOS}` failed too"))?;
        std::fs::write(stamp, "")?;
        Ok(Self::Conda(prefix))
    }

    pub fn cargo(&self, subcommand: &str, system: &str) -> Result<Command> {
        let mut cargo = match self {
            Self::Rustup => cargo(&[subcommand]),
            Self::Conda(prefix) => {
                let (bin, path) =
                    (prefix.join("bin"), std::env::var_os("PATH").unwrap_or_default());
                let mut cargo = command(bin.join("cargo"));
                let folders = std::iter::once(bin).chain(std::env::split_paths(&path));
                cargo.env("PATH", std::env::join_paths(folders)?);
                // For both systems, or the build scripts that they share would run again each time.
                cargo.env("RUSTC_BOOTSTRAP", "1");
                cargo.arg(subcommand);
                cargo.args((system == WINDOWS).then_some("-Zbuild-std=std,panic_abort"));
                cargo
            }
        };
        cargo.args(["--locked", "--target", system]).env("CARGO_TARGET_DIR", folder());
        // Apple's headers cannot be had here, and nothing is linked.
        cargo.env("CC_aarch64_apple_darwin", root().join("xtask/src/empty-cc.sh"));
        Ok(cargo)
    }
}
