//! Compiles the browser application to WASM and writes the table of assets that the crate embeds.

use std::fmt::Write as _;
use std::hash::{DefaultHasher, Hasher};
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use brotli::CompressorWriter;
use flate2::Compression;
use flate2::write::GzEncoder;
use wasm_bindgen_cli_support::Bindgen;

const WASM_TARGET: &str = "wasm32-unknown-unknown";
/// As a power of two: enough to hold the whole WASM.
const BROTLI_WINDOW: u32 = 24;
const WASM_SOURCES: &[&str] = &[".cargo", "app", "frontend", "model", "protocol", "Cargo.toml", "Cargo.lock"];
/// These sheets come first, in this order, so that the others can refine them.
const FOUNDATION_SHEETS: &[&str] = &["tokens.css", "base.css", "kit.css"];

fn main() -> Result<()> {
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("../..");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let release = env::var("PROFILE")? == "release";
    let watch = |paths: &[&str]| {
        paths.iter().for_each(|path| println!("cargo::rerun-if-changed={}", root.join(path).display()));
    };

    watch(&["style", "public"]);
    // Clippy runs nothing, so it need not wait for the application.
    let (script, wasm) = if cfg!(clippy) {
        Default::default()
    } else {
        watch(WASM_SOURCES);
        bind(&compile(&root, &out, release)?)?
    };

    let mut bundle = Bundle { out, release, rows: String::new() };
    let script = bundle.add_hashed("js", script.as_bytes())?;
    let wasm = bundle.add_hashed("wasm", &wasm)?;
    let stylesheet = bundle.add_hashed("css", stylesheet(&root.join("style"))?.as_bytes())?;
    for name in file_names(&root.join("public"))? {
        let content = fs::read(root.join("public").join(&name)).with_context(|| format!("reading public/{name}"))?;
        bundle.add(&format!("/{name}"), &format!("public-{name}"), &content)?;
    }
    let table = format!(
        "pub const SCRIPT: &str = {script:?};
         pub const WASM: &str = {wasm:?};
         pub const STYLESHEET: &str = {stylesheet:?};
         static ASSETS: &[Asset] = &[{}];",
        bundle.rows
    );
    Ok(fs::write(bundle.out.join("assets.rs"), table)?)
}

/// Runs cargo on `frontend`, in a target folder of its own because the outer cargo holds the lock on the usual one.
fn compile(root: &Path, out: &Path, release: bool) -> Result<PathBuf> {
    require_wasm_target()?;
    let profile = if release { "wasm-release" } else { "wasm-dev" };
    let target_dir = out.ancestors().nth(4).context("OUT_DIR is not inside a target folder")?.join("web");
    let status = Command::new(env::var("CARGO")?)
        .current_dir(root)
        .args(["build", "--package", "millrace-frontend", "--target", WASM_TARGET, "--profile", profile])
        .env("CARGO_TARGET_DIR", &target_dir)
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .env_remove("RUSTFLAGS")
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()
        .context("running cargo")?;
    ensure!(status.success(), "the browser application does not compile; its errors are above");
    Ok(target_dir.join(WASM_TARGET).join(profile).join("millrace_frontend.wasm"))
}

fn require_wasm_target() -> Result<()> {
    let output =
        Command::new(env::var("RUSTC")?).args(["--print", "target-libdir", "--target", WASM_TARGET]).output()?;
    if !Path::new(String::from_utf8(output.stdout)?.trim()).is_dir() {
        println!("cargo::error=Rust's WASM target is missing. Install it with: rustup target add {WASM_TARGET}");
        std::process::exit(0);
    }
    Ok(())
}

/// The JavaScript module that loads the WASM, and the WASM that goes with it.
fn bind(wasm: &Path) -> Result<(String, Vec<u8>)> {
    let mut output = Bindgen::new().input_path(wasm).web(true)?.omit_default_module_path(true).generate_output()?;
    if output.snippets().values().any(|snippets| !snippets.is_empty()) || !output.local_modules().is_empty() {
        bail!("the browser application imports JavaScript snippets, which are not bundled");
    }
    Ok((output.js().to_owned(), output.wasm_mut().emit_wasm()))
}

fn stylesheet(folder: &Path) -> Result<String> {
    let mut names = file_names(folder)?;
    names.retain(|name| name.ends_with(".css"));
    names.sort_by_key(|name| FOUNDATION_SHEETS.iter().position(|first| first == name).unwrap_or(usize::MAX));
    names.iter().map(|name| fs::read_to_string(folder.join(name)).with_context(|| format!("reading {name}"))).collect()
}

/// In alphabetical order, without hidden files.
fn file_names(folder: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("listing {}", folder.display()))? {
        names.push(entry?.file_name().to_string_lossy().into_owned());
    }
    names.retain(|name| !name.starts_with('.'));
    names.sort();
    Ok(names)
}

/// The compressed assets in the output folder, and the source text of the table that lists them.
struct Bundle {
    out: PathBuf,
    release: bool,
    rows: String,
}

impl Bundle {
    /// Adds an asset under a path that changes with its content, and returns that path.
    fn add_hashed(&mut self, extension: &str, content: &[u8]) -> Result<String> {
        let mut hasher = DefaultHasher::new();
        hasher.write(content);
        let path = format!("/assets/millrace-{:016x}.{extension}", hasher.finish());
        self.add(&path, &format!("bundle.{extension}"), content)?;
        Ok(path)
    }

    fn add(&mut self, path: &str, file_name: &str, content: &[u8]) -> Result<()> {
        let [gzipped, brotli] = ["gz", "br"].map(|extension| self.out.join(format!("{file_name}.{extension}")));
        let mut gzip = GzEncoder::new(Vec::new(), if self.release { Compression::best() } else { Compression::fast() });
        gzip.write_all(content)?;
        fs::write(&gzipped, gzip.finish()?)?;
        let mut squeezer = CompressorWriter::new(Vec::new(), 1 << 16, if self.release { 11 } else { 0 }, BROTLI_WINDOW);
        squeezer.write_all(content)?;
        fs::write(&brotli, squeezer.into_inner())?;
        let files = format!("gzipped: include_bytes!({gzipped:?}), brotli: include_bytes!({brotli:?})");
        Ok(writeln!(self.rows, "Asset {{ path: {path:?}, {files} }},")?)
    }
}
