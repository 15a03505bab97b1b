//! `cargo xtask install`: each way of installing roa does the main job, outside the checkout.

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The packages that are no library to depend on: the program, and the data of its examples.
const NO_LIBRARIES: [&str; 2] = ["roa-cli", "roa-problems"];
/// Van der Pol returns from the first point, and not from the second.
const POINTS: &str = "x,y\n0.5,0.5\n2.5,0\n";
const PYTHON_JOB: &str = r#"
import importlib.resources, roa
model = roa.learn("van-der-pol", budget=30, out="out")
assert model.evidence == "proved-for-model", model
assert roa.load("out").contains([[0.5, 0.5], [2.5, 0]]).tolist() == [True, False]
assert roa.certify("cubic").verify()
assert all((importlib.resources.files(roa) / name).is_file() for name in ("py.typed", "_native.pyi"))
"#;

/// The arguments of `install`.
#[derive(clap::Args)]
pub struct Install {
    /// The ways to try. All are, unless some are named.
    #[arg(value_enum)]
    ways: Vec<Way>,
    /// The build folder that they share, so that a dependency is compiled once [default: target]
    #[arg(long)]
    target_dir: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Way {
    /// `cargo install` from the git URL of the last commit.
    Git,
    /// The README example of each library, in a project that depends on the last commit.
    Libraries,
    /// The program, built from the output of `cargo package` alone.
    Packages,
    /// The wheel, in a fresh virtual environment of `ROA_PYTHON` or python3.
    Wheel,
}

impl Install {
    pub fn run(&self) -> Result<()> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("no workspace")?;
        let target = std::path::absolute(self.target_dir.clone().unwrap_or(root.join("target")))?;
        for way in if self.ways.is_empty() { Way::value_variants() } else { &self.ways } {
            let scratch = tempfile::tempdir()?;
            let site = Site { root, target: &target, place: scratch.path() };
            let tried = match way {
                Way::Git => site.git(),
                Way::Libraries => site.libraries(),
                Way::Packages => site.packages(),
                Way::Wheel => site.wheel(),
            };
            tried.with_context(|| format!("{way:?} failed"))?;
            println!("{way:?}: works");
        }
        Ok(())
    }
}

/// An empty folder outside the checkout.
struct Site<'a> {
    root: &'a Path,
    target: &'a Path,
    place: &'a Path,
}

impl Site<'_> {
    fn git(&self) -> Result<()> {
        let (url, commit) = self.repository()?;
        self.install(&["roa-cli", "--git", &url, "--rev", &commit, "--locked"])
    }

    fn libraries(&self) -> Result<()> {
        let mut names = self.published()?;
        names.retain(|name| !NO_LIBRARIES.contains(&name.as_str()));
        names.iter().try_for_each(|name| self.library(name).with_context(|| name.clone()))
    }

    fn library(&self, name: &str) -> Result<()> {
        let (url, commit) = self.repository()?;
        let readme = fs::read_to_string(self.root.join("crates").join(name).join("README.md"));
        let program = readme.ok().as_deref().and_then(program);
        let program = program.with_context(|| format!("{name} has no README with an example"))?;
        let mut manifest = format!(
            "[workspace]\n[package]\nname = \"uses-{name}\"\nedition = \"2024\"\n[dependencies]\n"
        );
        let is_used = |name: &str| program.contains(&format!("{}::", name.replace('-', "_")));
        for used in self.published()? {
            if used == name || is_used(&used) {
                manifest += &format!("{used} = {{ git = {url:?}, rev = {commit:?} }}\n");
            }
        }
        let packages = self.metadata()?;
        let own = packages.iter().filter(|package| package["name"] == name);
        for dependency in own.filter_map(|package| package["dependencies"].as_array()).flatten() {
            let used = dependency["name"].as_str().unwrap_or_default();
            if dependency["path"].is_null() && is_used(used) {
                manifest += &format!("{used} = {}\n", dependency["req"]);
            }
        }
        fs::create_dir_all(self.place.join("src"))?;
        fs::write(self.place.join("src/main.rs"), program)?;
        self.write_manifest(&manifest)?;
        run(self.command("cargo").args(["run", "--release"])).map(drop)
    }

    fn packages(&self) -> Result<()> {
        let names = self.published()?;
        let mut package = self.command("cargo");
        package.current_dir(self.root).args(["package", "--no-verify", "--allow-dirty"]);
        run(package.args(names.iter().flat_map(|name| ["--package", name])))?;
        // The archives stand in for the registry, so one that lacks a file fails to build.
        let version = env!("CARGO_PKG_VERSION");
        let mut manifest = format!(
            "[workspace]\nresolver = \"3\"\nmembers = [\"roa-*-{version}\"]\n[patch.crates-io]\n"
        );
        for name in names {
            let archive = self.target.join(format!("package/{name}-{version}.crate"));
            // GNU tar would take a Windows drive for a host's name.
            run(self.command("tar").args(["-xzmf", "-"]).stdin(fs::File::open(archive)?))?;
            manifest += &format!("{name} = {{ path = \"{name}-{version}\" }}\n");
        }
        self.write_manifest(&manifest)?;
        run(self.command("cargo").arg("fetch"))?;
        self.install(&["--path", &format!("roa-cli-{version}"), "--locked"])
    }

    fn wheel(&self) -> Result<()> {
        let python = std::env::var_os("ROA_PYTHON").unwrap_or("python3".into());
        run(Command::new(python).args(["-m", "venv"]).arg(self.place.join("venv")))?;
        let python =
            self.place.join(if cfg!(windows) { "venv/Scripts/python" } else { "venv/bin/python" });
        let pip = || {
            let mut pip = self.command(&python);
            pip.args(["-m", "pip"]);
            pip
        };
        run(pip().args(["wheel", "--no-deps", "--wheel-dir", "wheels"]).arg(self.root))?;
        let wheel = fs::read_dir(self.place.join("wheels"))?.next().context("no wheel")??.path();
        ensure!(wheel.to_string_lossy().contains("-abi3-"), "{} is not abi3", wheel.display());
        run(pip().arg("install").arg(wheel))?;
        run(self.command(&python).args(["-I", "-c", PYTHON_JOB])).map(drop)
    }

    /// Installs the program from a source, and learns Van der Pol's region with it.
    fn install(&self, source: &[&str]) -> Result<()> {
        run(self.command("cargo").args(["install", "--root", "."]).args(source))?;
        let program = self.place.join(format!("bin/roa{EXE_SUFFIX}"));
        let roa = |line: &str| run(self.command(&program).args(line.split(' ')));
        roa("init --example van-der-pol --out problem.toml")?;
        roa("learn problem.toml --out out --budget 30")?;
        roa("verify out")?;
        fs::write(self.place.join("points.csv"), POINTS)?;
        let answer = roa("eval out points.csv")?;
        let inside = answer.lines().filter_map(|row| row.split(',').nth(3));
        ensure!(inside.eq(["inside", "1", "0"]), "the region is wrong:\n{answer}");
        Ok(())
    }

    /// The checkout's URL and last commit.
    fn repository(&self) -> Result<(String, String)> {
        let commit = run(Command::new("git").current_dir(self.root).args(["rev-parse", "HEAD"]))?;
        Ok((format!("file://{}", self.root.display()), commit.trim().to_owned()))
    }

    /// The workspace's packages that are meant for a registry.
    fn published(&self) -> Result<Vec<String>> {
        let public = self.metadata()?.into_iter().filter(|package| package["publish"].is_null());
        Ok(public.filter_map(|package| Some(package["name"].as_str()?.to_owned())).collect())
    }

    /// What cargo says of each of the workspace's packages.
    fn metadata(&self) -> Result<Vec<serde_json::Value>> {
        let mut metadata = self.command("cargo");
        metadata.current_dir(self.root).args(["metadata", "--no-deps", "--format-version", "1"]);
        let metadata: serde_json::Value = serde_json::from_str(&run(&mut metadata)?)?;
        metadata["packages"].as_array().cloned().context("cargo names no packages")
    }

    /// Makes the folder a project, with the checkout's versions of other people's crates.
    fn write_manifest(&self, manifest: &str) -> Result<()> {
        fs::copy(self.root.join("Cargo.lock"), self.place.join("Cargo.lock"))?;
        Ok(fs::write(self.place.join("Cargo.toml"), manifest)?)
    }

    fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.place).env("CARGO_TARGET_DIR", self.target);
        command
    }
}

/// The standard output of a command that succeeds.
fn run(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot run {command:?}"))?;
    let text = String::from_utf8(output.stdout)?;
    ensure!(output.status.success(), "{command:?} ended with {}\n{text}", output.status);
    Ok(text)
}

/// The first example in a README, completed as rustdoc would.
fn program(readme: &str) -> Option<String> {
    let lines = readme.lines().skip_while(|line| *line != "```rust").skip(1);
    let lines = lines.take_while(|line| *line != "```");
    let lines: Vec<&str> = lines.map(|line| line.strip_prefix("# ").unwrap_or(line)).collect();
    let unwrap = if lines.last()?.starts_with("Ok::<") { ".unwrap()" } else { "" };
    Some(format!("fn main() {{ (|| {{\n{}\n}})(){unwrap} }}\n", lines.join("\n")))
}
