//! Builds the board for WASM and embeds it with `public/` and `style/`, compressed.
//!
//! `TANDEM_BOARD=skip` leaves the WASM out, `require` fails without it, and by default it is built when some
//! toolchain can.

use std::error::Error;
use std::fmt::Write as _;
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use brotli::enc::BrotliEncoderParams;
use flate2::Compression;
use flate2::write::GzEncoder;
use sha2::{Digest, Sha256};

type Result<T> = std::result::Result<T, Box<dyn Error>>;
/// A URL path and what is served there.
type Asset = (String, Vec<u8>);

const WASM: &str = "wasm32-unknown-unknown";
const NO_TOOLCHAIN: &str = "built without the board: no Rust toolchain here can build for WASM. \
    Run `rustup target add wasm32-unknown-unknown` (or ./scripts/run in the source), then build again.";

fn main() -> Result<()> {
    // Read now and not compiled in, since the source may have moved after this script was built.
    let server = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let root = server.parent().ok_or("server/ has no parent")?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let release = env::var("PROFILE")? == "release";
    println!("cargo:rerun-if-env-changed=TANDEM_BOARD");
    watch(root, &["public", "style", "shared/src"]);

    let mut rules = Vec::new();
    collect(&root.join("shared/src"), "", &mut rules)?;
    println!("cargo:rustc-env=TANDEM_RULES={}", fingerprint(&rules));

    let mut assets = Vec::new();
    collect(&root.join("public"), "", &mut assets)?;
    assets.push(("/app.css".into(), stylesheet(&root.join("style"))?));

    let mode = env::var("TANDEM_BOARD").unwrap_or_default();
    if mode != "skip" && !linting() {
        match Toolchain::find() {
            Some(toolchain) => {
                watch(root, &["app", "Cargo.lock"]);
                assets.extend(bind(&toolchain.build_board(root, &out, release)?, &out)?);
            }
            None if mode == "require" => return Err(NO_TOOLCHAIN.into()),
            None => {
                // A path that does not exist makes cargo look for a toolchain again on the next build.
                watch(&out, &["no-toolchain"]);
                println!("cargo:warning={NO_TOOLCHAIN}");
            }
        }
    }
    embed(&assets, &out, release)
}

/// Clippy checks the board by itself, and never runs the server.
fn linting() -> bool {
    env::var("RUSTC_WORKSPACE_WRAPPER").is_ok_and(|wrapper| wrapper.contains("clippy"))
}

fn watch(root: &Path, paths: &[&str]) {
    for path in paths {
        println!("cargo:rerun-if-changed={}", root.join(path).display());
    }
}

/// A Rust installation that has the WASM target.
struct Toolchain {
    cargo: PathBuf,
    rustc: PathBuf,
}

impl Toolchain {
    /// The toolchain running this build, or else the one that `scripts/` cached.
    fn find() -> Option<Self> {
        let own = env::var_os("CARGO").zip(env::var_os("RUSTC"));
        let own = own.map(|(cargo, rustc)| Self { cargo: cargo.into(), rustc: rustc.into() });
        let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
        let cached = cache.map(|cache| cache.join("tandem/rust/bin"));
        let cached = cached.map(|bin| Self { cargo: bin.join("cargo"), rustc: bin.join("rustc") });
        [own, cached].into_iter().flatten().find(Self::has_wasm)
    }

    fn has_wasm(&self) -> bool {
        let printed = Command::new(&self.rustc).args(["--print", "target-libdir", "--target", WASM]).output();
        printed.is_ok_and(|printed| Path::new(String::from_utf8_lossy(&printed.stdout).trim()).is_dir())
    }

    fn build_board(&self, root: &Path, out: &Path, release: bool) -> Result<PathBuf> {
        // OUT_DIR is <target>/<profile>/build/<crate>/out. The outer build holds the lock on <target>/<profile>.
        let target = out.ancestors().nth(4).ok_or("unexpected OUT_DIR")?.join("wasm");
        let (profile, folder) = if release { ("board", "board") } else { ("dev", "debug") };
        let inherited = env::var_os("PATH").unwrap_or_default();
        let bin = self.rustc.parent().filter(|bin| bin.is_absolute()).map(Path::to_path_buf);
        let status = Command::new(&self.cargo)
            .current_dir(root)
            .args(["build", "--package", "tandem-app", "--target", WASM, "--profile", profile, "--target-dir"])
            .arg(&target)
            .env("PATH", env::join_paths(bin.into_iter().chain(env::split_paths(&inherited)))?)
            .env("RUSTC", &self.rustc)
            .env("RUSTFLAGS", "--cfg erase_components")
            .env_remove("CARGO_ENCODED_RUSTFLAGS")
            .env_remove("CARGO_BUILD_TARGET")
            .stdout(Stdio::null())
            .status()?;
        if !status.success() {
            return Err("the board did not compile; TANDEM_BOARD=skip builds without it".into());
        }
        Ok(target.join(WASM).join(folder).join("tandem-app.wasm"))
    }
}

fn bind(wasm: &Path, out: &Path) -> Result<Vec<Asset>> {
    let bound = out.join("bound");
    wasm_bindgen_cli_support::Bindgen::new()
        .input_path(wasm)
        .out_name("app")
        .web(true)?
        .typescript(false)
        .remove_name_section(true)
        .remove_producers_section(true)
        .generate(&bound)?;
    let mut assets = Vec::new();
    collect(&bound, "", &mut assets)?;
    Ok(assets)
}

fn sorted_entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn collect(folder: &Path, prefix: &str, assets: &mut Vec<Asset>) -> Result<()> {
    for path in sorted_entries(folder)? {
        let url = format!("{prefix}/{}", path.file_name().unwrap_or_default().to_string_lossy());
        if path.is_dir() {
            collect(&path, &url, assets)?;
        } else {
            assets.push((url, fs::read(&path)?));
        }
    }
    Ok(())
}

/// Every file of `style/`, in name order.
fn stylesheet(folder: &Path) -> Result<Vec<u8>> {
    Ok(sorted_entries(folder)?.iter().map(fs::read).collect::<std::io::Result<Vec<_>>>()?.concat())
}

fn fingerprint(files: &[Asset]) -> String {
    let digest = files.iter().fold(Sha256::new(), |digest, (_, bytes)| digest.chain_update(bytes));
    hex::encode(&digest.finalize()[..8])
}

/// Writes `assets.rs`. `__BUILD__` in a script or page becomes the hash of all assets, which names this release's
/// cache in the service worker.
fn embed(assets: &[Asset], out: &Path, release: bool) -> Result<()> {
    let build = fingerprint(assets);
    let mut code = format!("pub const BUILD: &str = {build:?};\nstatic ASSETS: &[Asset] = &[\n");
    for (index, (url, bytes)) in assets.iter().enumerate() {
        let bytes = if url.ends_with(".js") || url.ends_with(".html") {
            std::str::from_utf8(bytes)?.replace("__BUILD__", &build).into_bytes()
        } else {
            bytes.clone()
        };
        let (gz, br) = (out.join(format!("{index}.gz")), out.join(format!("{index}.br")));
        let mut gzip = GzEncoder::new(Vec::new(), if release { Compression::best() } else { Compression::fast() });
        gzip.write_all(&bytes)?;
        fs::write(&gz, gzip.finish()?)?;
        let effort = BrotliEncoderParams { quality: if release { 11 } else { 1 }, lgwin: 24, ..Default::default() };
        brotli::BrotliCompress(&mut &bytes[..], &mut fs::File::create(&br)?, &effort)?;
        writeln!(code, "    Asset {{ path: {url:?}, gzip: include_bytes!({gz:?}), brotli: include_bytes!({br:?}) }},")?;
    }
    Ok(fs::write(out.join("assets.rs"), code + "];\n")?)
}
